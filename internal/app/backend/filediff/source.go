package filediff

import (
	"context"
	"os"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
)

// Source is a preview's `diff`.
var Source = backend.Source{ToolKey: "diff", ReadTool: read, Role: backend.RunsPreviews}

type declaration struct {
	comparison
	node *manifest.Node
}

func read(p *manifest.Parser, block *manifest.Node) backend.Declaration {
	d := declaration{comparison{root: p.Dir}, block}
	before := p.OneOf("a diff starts from one text")
	isMapping := p.Object(block, "`diff`", manifest.Keys{
		"file": before("file", func(n *manifest.Node) { d.file = new(placeholder.Parse(p.Word(n))) }),
		"old":  before("old", func(n *manifest.Node) { d.old = new(placeholder.Parse(p.Text(n))) }),
		"new":  func(n *manifest.Node) { d.new = placeholder.Parse(p.Text(n)) },
		"root": manifest.Into(&d.root, p.Path),
	}, "new")
	switch {
	case isMapping && d.file == nil && d.old == nil:
		p.IndependentErrorf(block, "`diff` needs `file` or `old`")
	case d.file == nil && block.Get("root") != nil:
		p.Errorf(block.At("root"), "`root` applies only to `file`; remove it")
	}
	return d
}

func (d declaration) Runner(host *backend.Host, tool manifest.Tool) backend.Runner {
	diags := backend.Diagnostics{Params: tool.Input.Shape()}
	for key, t := range map[string]*placeholder.Template{"file": d.file, "old": d.old, "new": &d.new} {
		if t != nil {
			diags.Template([]string{key}, *t)
		}
	}
	runner, err := diags.Runner(d.run, nil, nil)
	host.Report(d.node, tool, runner, err)
	runner.PreviewFormat, runner.Rechecked = approval.DiffFormat, d.file != nil
	host.Probes = append(host.Probes, func(context.Context) []string {
		if info, err := os.Stat(d.root); err != nil || !info.IsDir() {
			return []string{host.Warning(d.node.At("root"), "the diff will fail: there is no folder %s", d.root)}
		}
		return nil
	})
	return runner
}
