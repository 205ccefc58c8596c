// Package openai exports tools as OpenAI function definitions.
//
// A function is strict wherever that loses nothing. Constraints that strict mode
// cannot say move to the description, and [schema.Schema.Prepare] still enforces
// them. A schema that strict mode would narrow is exported with strict: false, and
// the reasons.
package openai

import (
	"encoding/json"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
	"github.com/mcptools/mcp-tools/schema/internal/render"
)

// Format names an API, each of which wraps a function in its own way.
type Format string

// The formats.
const (
	Chat      Format = "chat"      // Chat Completions
	Responses Format = "responses" // Responses
)

const (
	maxTools = 128
	// OpenAI once enforced this, and compatible providers may still.
	maxDescription = 1024
)

// Function is one exported tool.
type Function struct {
	Name, Description string
	// Parameters is a JSON Schema, with properties in their declared order.
	Parameters json.RawMessage
	Strict     bool
	// NotStrict says why the function is not strict, each reason with its path.
	// It is empty if the function is strict, or strict was not asked for.
	NotStrict []string
}

// Export converts one tool. With strict, the function is strict if it can be.
func Export(name, description string, input *schema.Schema, strict bool) Function {
	f := Function{Name: name, Description: description}
	root := normal.FormOf(input)
	var parameters *jsonvalue.Value
	if strict {
		parameters, f.NotStrict = render.Write(root, render.OpenAIStrict)
		f.Strict = len(f.NotStrict) == 0
	}
	if !f.Strict {
		parameters, _ = render.Write(root, render.OpenAILoose) // Plain JSON Schema has no problems.
	}
	f.Parameters = parameters.Append(nil)
	return f
}

type definition struct {
	Type        string          `json:"type,omitempty"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	// Strict is always written: without it, Responses makes a schema strict by itself.
	Strict bool `json:"strict"`
}

type chatTool struct {
	Type     string     `json:"type"`
	Function definition `json:"function"`
}

// Marshal returns the functions as a compact JSON array, ready to be a request's tools.
func Marshal(functions []Function, format Format) ([]byte, error) {
	if format != Chat && format != Responses {
		return nil, fmt.Errorf("unknown format %q: use %s or %s", format, Chat, Responses)
	}
	tools := make([]any, len(functions))
	for i, f := range functions {
		d := definition{Name: f.Name, Description: f.Description, Parameters: f.Parameters, Strict: f.Strict}
		if format == Chat {
			tools[i] = chatTool{Type: "function", Function: d}
		} else {
			d.Type = "function"
			tools[i] = d
		}
	}
	data, err := plainjson.Marshal(tools)
	if err != nil {
		return nil, fmt.Errorf("writing the tools: %w", err)
	}
	return data, nil
}

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// Warnings says what a provider may refuse if the functions are sent in one request.
func Warnings(functions []Function) (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	if len(functions) > maxTools {
		warn("%d tools, and OpenAI takes at most %d in a request: give each agent fewer", len(functions), maxTools)
	}
	for _, f := range functions {
		if !validName.MatchString(f.Name) {
			warn("%q: OpenAI takes names of 1 to 64 letters, digits, _ and -", f.Name)
		}
		if length := utf8.RuneCountInString(f.Description); length > maxDescription {
			warn("%s: the description has %d characters, and some providers refuse more than %d",
				f.Name, length, maxDescription)
		}
	}
	return warnings
}
