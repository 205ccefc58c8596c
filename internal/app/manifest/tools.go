package manifest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// A Tool is one entry of `tools`.
type Tool struct {
	// Spec lacks its input schema, its Confirm and what the backend supplies.
	registry.Spec
	// Input is compiled from `params` or `input_schema`.
	Input *schema.Schema
	// Condition is the tool's `confirm`.
	Condition Condition
	// Backend is what the reader of BackendKey in [Syntax.Backends] returned.
	BackendKey string
	Backend    any
	// Sandbox is nil if the tool has none of its own.
	Sandbox *Sandbox
	Showing
	// IsPreview says that this stands for the preview of the tool with this name and input.
	IsPreview bool
	Node      *Node
}

// Label names the tool, or its preview, in a message.
func (t Tool) Label() string {
	if t.IsPreview {
		return "the preview of " + t.Name
	}
	return t.Name
}

func (p *Parser) tools(n *Node) []Tool {
	if len(n.items) > registry.MaxTools {
		p.Errorf(n.items[registry.MaxTools], "a manifest holds at most %d tools", registry.MaxTools)
		return nil
	}
	names := Names{}
	return Each(p, "`tools`", func(n *Node) Tool { return p.tool(n, names) })(n)
}

func (p *Parser) tool(n *Node, names Names) Tool {
	t := Tool{Node: n}
	what := "a tool"
	if name := n.Get("name"); name != nil && validName.MatchString(name.text) {
		what = fmt.Sprintf("the tool %q", name.text)
	}
	input, backend := p.OneOf("a tool has one schema"), p.OneOf("a tool has one backend")
	declared := noParams
	known := Keys{
		"name":          func(n *Node) { t.Name = p.toolName(n, names) },
		"description":   Into(&t.Description, p.description),
		"params":        input("params", Into(&declared, p.params)),
		"input_schema":  input("input_schema", Into(&declared, p.inputSchema)),
		"output_schema": Into(&t.OutputSchema, p.outputSchema),
		"confirm":       Into(&t.Condition, p.Confirm),
		"summary":       Into(&t.Summary, p.Word),
		"preview":       Into(&t.Preview, p.preview),
		"read_only":     Into(&t.ReadOnly, p.boolean),
		"idempotent":    Into(&t.Idempotent, p.boolean),
		"retries":       Into(&t.Retries, p.AtLeast(0)),
		"timeout":       Into(&t.Timeout, p.Duration),
		"sandbox":       Into(&t.Sandbox, p.Sandbox),
		"targets":       Into(&t.Targets, p.Words),

		"max_result_bytes": Into(&t.MaxResultBytes, p.maxResultBytes),
		"cache":            Into(&t.Cache, p.Duration),
	}
	for key, read := range p.syntax.Backends {
		known[key] = backend(key, func(n *Node) { t.BackendKey, t.Backend = key, read(p, n) })
	}
	isMapping := p.Object(n, what, known, "name", "description")
	t.Input = p.compile(declared)
	p.onlyCommandsConfined(t.Sandbox, t.BackendKey)
	if isMapping && t.Backend == nil {
		choice := strings.Join(slices.Sorted(maps.Keys(p.syntax.Backends)), "`, `")
		p.at(n.line, "%s needs a backend: one of `%s`", what, choice)
	}
	if t.Retries > 0 && !t.ReadOnly && !t.Idempotent {
		p.Errorf(n.At("retries"),
			"only a tool that is safe to repeat can be retried; add `read_only: true` or `idempotent: true`")
	}
	if t.Cache > 0 && !t.ReadOnly {
		p.Errorf(n.At("cache"), "only a tool that changes nothing can be cached; add `read_only: true`")
	}
	return t
}

var (
	validName   = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	invalidRune = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
)

func (p *Parser) toolName(n *Node, names Names) string {
	name := names.Declare(p, n, "the tool")
	if !validName.MatchString(name) {
		fixed := invalidRune.ReplaceAllString(name, "_")
		p.Errorf(n, "a tool's name is 1 to 64 letters, digits, _ or -; try %.64q", fixed)
	}
	return name
}

// description reads prose, which may well be a quotation.
func (p *Parser) description(n *Node) string {
	text := strings.TrimSpace(n.text)
	if n.kind > scalar {
		p.Text(n)
	} else if n.kind == null || text == "" {
		p.Errorf(n, "write a description: the model chooses tools by it")
	}
	return text
}
