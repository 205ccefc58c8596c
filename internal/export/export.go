// Package export lists the formats in which tools are given to a model's provider.
// The export command and the server's resources both read the one table, [Formats].
package export

import (
	"fmt"
	"strings"

	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema/openai"
)

// The URIs of the resources in the chat format.
const (
	StrictURI = "mcp-tools://export/strict"
	LooseURI  = "mcp-tools://export/loose"
)

// Formats are all the formats. The first is the default.
var Formats = []Format{
	{
		Name:  "chat",
		Title: "OpenAI Chat Completions functions",
		Write: openAI(openai.Chat),
		Resources: []Resource{
			{URI: StrictURI, Name: "openai-tools-strict", Strict: true},
			{URI: LooseURI, Name: "openai-tools-loose"},
		},
	},
	{Name: "responses", Title: "OpenAI Responses functions", Write: openAI(openai.Responses)},
	{
		Name: "anthropic", Title: "Anthropic tools", Write: anthropic,
		Resources: []Resource{{URI: "mcp-tools://export/anthropic", Name: "anthropic-tools"}},
	},
	{
		Name: "gemini", Title: "Gemini function declarations", Write: gemini,
		Resources: []Resource{{URI: "mcp-tools://export/gemini", Name: "gemini-tools"}},
	},
}

// A Format is how one API takes tools.
type Format struct {
	Name  string // the value of --format
	Title string // what the tools become, for help texts
	// Write exports the tools. With strict, each is strict if that loses nothing.
	Write     func(tools []*registry.Tool, strict bool) (Output, error)
	Resources []Resource
}

// A Resource is an MCP resource that holds a caller's tools in some format.
type Resource struct {
	URI, Name string
	Strict    bool
}

// Output is a set of exported tools.
type Output struct {
	JSON      []byte              // an array, ready to be a request's tools
	NotStrict map[string][]string // why a tool is not strict, by its name
	Warnings  []string            // what the provider may refuse
}

// Names returns the names of the formats.
func Names() []string {
	var names []string
	for _, format := range Formats {
		names = append(names, format.Name)
	}
	return names
}

// Lookup returns the format with the given name.
func Lookup(name string) (Format, error) {
	for _, format := range Formats {
		if format.Name == name {
			return format, nil
		}
	}
	return Format{}, fmt.Errorf("unknown format %q: use %s", name, strings.Join(Names(), ", "))
}

func openAI(api openai.Format) func([]*registry.Tool, bool) (Output, error) {
	return func(tools []*registry.Tool, strict bool) (Output, error) {
		functions := make([]openai.Function, len(tools))
		notStrict := map[string][]string{}
		for i, t := range tools {
			functions[i] = openai.Export(t.Name, t.Description, t.Input, strict)
			notStrict[t.Name] = functions[i].NotStrict
		}
		data, err := openai.Marshal(functions, api)
		return Output{JSON: data, NotStrict: notStrict, Warnings: openai.Warnings(functions)}, err
	}
}
