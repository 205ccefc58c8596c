package catalog

import (
	"cmp"
	"context"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

func (b *builder) declareTool(t manifest.Tool) {
	d := &draft{backend: t.BackendKey, input: t.Input, node: t.Node, spec: t.Spec}
	declaration, hasBackend := t.Backend.(backend.Declaration)
	if hasBackend && t.Input != nil {
		runner := declaration.Runner(b.host, t)
		d.spec.InputSchema = t.Input.Declared()
		d.spec.Handler, d.spec.Check, d.spec.Destination = runner.Handler, runner.Check, runner.Destination
		d.spec.Effect = runner.Effect
	}
	b.add(d)
	b.confirm(manifest.Rule{Confirm: t.Condition}, []*draft{d})
}

// openSection adds the tools of a section. key names their backend.
func (b *builder) openSection(ctx context.Context, section backend.Section, key string) {
	for _, from := range section.Open(ctx, b.host) {
		b.imports = append(b.imports, from)
		before := len(b.drafts)
		for _, spec := range from.Specs {
			b.importTool(spec, from, key)
		}
		b.confirm(manifest.Rule{Confirm: from.Confirm}, b.drafts[before:])
	}
}

// importTool leaves out a tool that cannot be used.
func (b *builder) importTool(spec registry.Spec, from backend.Import, key string) {
	if first := b.owner(spec.Name, from.Node); first != nil {
		b.mismatchf(from.Node, "%s has a tool %q, and so has line %d; %s", from.Label, spec.Name, first.node.Line(),
			cmp.Or(from.ClashAdvice, "give it a `prefix`, or narrow its `include`"))
		return
	}
	input, isCompiled := from.Inputs[spec.Name]
	var err error
	if !isCompiled {
		input, err = schema.Compile(spec.InputSchema)
	}
	if err != nil {
		b.Manifest.Warnf(from.Node, "%s: the tool %q is left out, for its input schema: %v", from.Label, spec.Name, err)
		return
	}
	b.add(&draft{spec: spec, backend: key, input: input, node: from.Node, changed: b.changedSinceOpen(spec)})
}
