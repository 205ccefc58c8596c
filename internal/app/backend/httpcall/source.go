package httpcall

import (
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
)

// Source is a tool's `http`.
var Source = backend.Source{ToolKey: "http", ReadTool: read}

type declaration struct {
	settings    Settings
	destination string
	node        *manifest.Node
}

func read(p *manifest.Parser, block *manifest.Node) backend.Declaration {
	var s Settings
	var url manifest.Setting
	var headers, query map[string]string
	p.Object(block, "`http`", manifest.Keys{
		"method":  func(n *manifest.Node) { s.Method = strings.ToUpper(p.Word(n)) },
		"url":     func(n *manifest.Node) { url, s.URL = p.Setting(n, manifest.InURL), p.URLTemplate(n) },
		"headers": func(n *manifest.Node) { s.Headers, headers = p.Templates(n, "`headers`") },
		"query":   func(n *manifest.Node) { s.Query, query = p.Templates(n, "`query`") },
		"body":    manifest.Into(&s.Body, p.LiteralJSON),
	}, "url")
	return declaration{s, backend.Destination("http", s.Method, url.Identity, query, headers, string(s.Body)), block}
}

func (d declaration) Runner(host *backend.Host, tool manifest.Tool) backend.Runner {
	s := d.settings
	s.MaxOutput = host.MaxOutput()
	s.Repeatable = (tool.ReadOnly || tool.Idempotent) && !host.MayConfirm(tool)
	runner, err := New(s, tool.Input.Shape())
	host.Report(d.node, tool, runner, err)
	runner.Destination = d.destination
	return runner
}
