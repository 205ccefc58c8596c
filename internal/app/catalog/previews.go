package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
	"github.com/mcptools/mcp-tools/internal/redact"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// maxSummaryValue leaves room in a summary for the words after a long argument.
const maxSummaryValue = 100

// show gives tools the summary and the preview that are declared at n. All tools must have been added.
func (b *builder) show(s manifest.Showing, n *manifest.Node, tools []*draft) {
	for _, d := range tools {
		if d.input == nil || s == (manifest.Showing{}) {
			continue
		}
		var preview executor.Preview
		if s.Preview != nil {
			preview = b.preview(s.Preview, d)
		}
		if s.Summary != "" {
			preview.Summary = b.summary(placeholder.Parse(s.Summary), n.At("summary"), d)
		}
		preview.Tools = []string{d.spec.Name}
		b.Options.Previews = append(b.Options.Previews, preview)
	}
}

func (b *builder) summary(t placeholder.Template, n *manifest.Node, d *draft) func(registry.Call) string {
	shape := d.input.Shape()
	for _, name := range t.Names() {
		if _, declared := shape.Property(name); !declared && !shape.Open() {
			b.mismatchf(n, "{{%s}} is not an argument of %s; %s", name, d.spec.Name,
				manifest.Advice(name, shape.Names()))
		}
	}
	hide := b.shared.hide
	return func(call registry.Call) string {
		summary, _ := t.Fill(func(name string) (string, bool) {
			if call.Arguments.Values[name] == nil {
				return "(none)", true
			}
			whole := backend.Text(call.Arguments.Values[name])
			if beginning := redact.Head(whole, maxSummaryValue); beginning != whole {
				return beginning + "…", true
			}
			return whole, true
		})
		return hide(summary)
	}
}

func (b *builder) preview(declared *manifest.Preview, d *draft) executor.Preview {
	preview := executor.Preview{Tool: declared.Tool, With: declared.With}
	if source, hasBackend := declared.Backend.(backend.Declaration); hasBackend {
		asTool := manifest.Tool{Spec: registry.Spec{Name: d.spec.Name, ReadOnly: true}, Input: d.input, IsPreview: true}
		asTool.Sandbox = declared.Sandbox
		runner := source.Runner(b.host, asTool)
		preview.Handler, preview.Format, preview.Recheck = runner.Handler, runner.PreviewFormat, runner.Rechecked
		if runner.Handler == nil {
			preview.Handler = unfitPreview
		}
	} else {
		b.checkPreviewTool(preview, declared.Node, d)
	}
	if declared.Recheck != nil {
		preview.Recheck = *declared.Recheck
	}
	return preview
}

func unfitPreview(context.Context, schema.Arguments) (registry.Result, error) {
	return registry.Result{}, errors.New("it does not fit the tool as that is now")
}

// checkPreviewTool reports what would make every preview of d fail.
func (b *builder) checkPreviewTool(preview executor.Preview, n *manifest.Node, d *draft) {
	tool := b.byName[preview.Tool]
	switch {
	case tool == nil && !b.mayBeUnlisted(preview.Tool):
		b.mismatchf(n.At("tool"), "no tool is named %q; %s",
			preview.Tool, manifest.Advice(preview.Tool, slices.Sorted(maps.Keys(b.byName))))
		return
	case tool == nil || tool.input == nil:
		return
	}
	if err := preview.CheckTool(&registry.Tool{Spec: tool.spec, Input: tool.input}); err != nil {
		b.mismatchf(n.At("with"), "%v; `with` gives the preview's tool its further arguments", err)
	}
	wanted, given := tool.input.Shape(), d.input.Shape()
	for _, name := range wanted.Names() {
		if _, passed := given.Property(name); wanted.Required(name) && !passed && preview.With[name] == nil {
			b.mismatchf(n.At("tool"), "%s needs the argument %q, which %s does not have; give it under `with`",
				preview.Tool, name, d.spec.Name)
		}
	}
}
