package catalog_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
)

// Later stages work on whatever could be read, so each must bear a hole anywhere.
func TestAnyValueMayBeWrong(t *testing.T) {
	const sound = `
approval: {command: {argv: [x], env: {A: b}}}
databases: {d: {url: "sqlite::memory:"}}
tools:
  - {name: a, description: d, params: {n: {type: number}}, confirm: args.n > 1, command: {argv: [x, "{{n}}"], dir: .}}
  - {name: b, description: d, input_schema: {properties: {n: {}}}, sql: {database: d, statement: "SELECT :n"}}
  - {name: c, description: d, http: {url: "http://localhost", headers: {A: b}, query: {a: b}, body: {a: [b]}}}
rules: [{tools: [a, b], block: args.n > 1, redact: [card], rate: 1/s}]
auth: {agents: [{name: a, token: k, tools: [a]}], oidc: {issuer: "http://localhost", audience: a}}
`
	var root yaml.Node
	if err := yaml.Load([]byte(sound), &root); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "tools.yaml")
	try := func() {
		text, err := yaml.Dump(&root)
		if err == nil {
			err = os.WriteFile(path, text, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		var mistakes manifest.Errors
		switch set, err := catalog.Open(t.Context(), path, quiet); {
		case err == nil:
			set.Probe(t.Context())
			set.Close()
		case !errors.As(err, &mistakes) || mistakes[0].Line == 0:
			t.Errorf("%s\ngot %v, want mistakes with lines", text, err)
		}
	}
	wrong := []yaml.Node{
		{Kind: yaml.ScalarNode, Tag: "!!null", Value: "~"}, {Kind: yaml.ScalarNode, Tag: "!!str", Value: "zzzz"},
		{Kind: yaml.ScalarNode, Tag: "!!str"}, {Kind: yaml.SequenceNode}, {Kind: yaml.MappingNode},
	}
	var damage func(*yaml.Node)
	damage = func(n *yaml.Node) {
		for i, child := range n.Content {
			for _, w := range wrong {
				n.Content[i] = &w
				try()
			}
			n.Content[i] = child
			damage(child)
		}
	}
	damage(root.Content[0])
}
