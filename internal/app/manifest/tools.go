package manifest

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// A Tool is one entry of `tools`. It has one of Command, HTTP and SQL.
type Tool struct {
	Name, Description string
	// Input is compiled from `params` or `input_schema`.
	Input        *schema.Schema
	OutputSchema json.RawMessage
	Confirm      Condition

	ReadOnly, Idempotent bool
	Retries              int
	Timeout              time.Duration
	Targets              []string

	Command *Command
	HTTP    *HTTP
	SQL     *SQL

	Node *Node
}

func (p *parser) tools(n *Node) []Tool {
	if len(n.items) > registry.MaxTools {
		p.errorf(n.items[registry.MaxTools], "a manifest holds at most %d tools", registry.MaxTools)
		return nil
	}
	names := roster{}
	return each(p, "`tools`", func(n *Node) Tool { return p.tool(n, names) })(n)
}

func (p *parser) tool(n *Node, names roster) Tool {
	t := Tool{Node: n}
	what := "a tool"
	if name := n.get("name"); name != nil && validName.MatchString(name.text) {
		what = fmt.Sprintf("the tool %q", name.text)
	}
	input, backend := p.oneOf("a tool has one schema"), p.oneOf("a tool has one backend")
	declared := noParams
	p.object(n, what, keys{
		"name":          func(n *Node) { t.Name = p.toolName(n, names) },
		"description":   into(&t.Description, p.description),
		"params":        input("params", into(&declared, p.params)),
		"input_schema":  input("input_schema", into(&declared, p.inputSchema)),
		"output_schema": into(&t.OutputSchema, p.outputSchema),
		"confirm":       into(&t.Confirm, p.condition),
		"read_only":     into(&t.ReadOnly, p.boolean),
		"idempotent":    into(&t.Idempotent, p.boolean),
		"retries":       into(&t.Retries, p.atLeast(0)),
		"timeout":       into(&t.Timeout, p.duration),
		"targets":       into(&t.Targets, p.words),
		"command":       backend("command", into(&t.Command, p.command)),
		"http":          backend("http", into(&t.HTTP, p.http)),
		"sql":           backend("sql", into(&t.SQL, p.sql)),
	}, "name", "description")
	t.Input = p.compile(declared)
	if n.kind == mapping && t.Command == nil && t.HTTP == nil && t.SQL == nil {
		p.at(n.line, "%s needs a backend: `command`, `http` or `sql`", what)
	}
	if t.Retries > 0 && !t.ReadOnly && !t.Idempotent {
		p.errorf(n.At("retries"), "only a tool that is safe to repeat can be retried; add `read_only: true` or `idempotent: true`")
	}
	return t
}

var (
	validName   = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	invalidRune = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
)

func (p *parser) toolName(n *Node, names roster) string {
	name := names.enter(p, n, "the tool")
	if !validName.MatchString(name) {
		fixed := invalidRune.ReplaceAllString(name, "_")
		p.errorf(n, "a tool's name is 1 to 64 letters, digits, _ or -; try %.64q", fixed)
	}
	return name
}

// description reads prose, which may well be a quotation.
func (p *parser) description(n *Node) string {
	text := strings.TrimSpace(n.text)
	if n.kind > scalar {
		p.text(n)
	} else if n.kind == null || text == "" {
		p.errorf(n, "write a description: the model chooses tools by it")
	}
	return text
}
