package httpcall

import (
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
)

// Source is a tool's `http`.
var Source = backend.Source{ToolKey: "http", ReadTool: read, Role: backend.RunsToolsAndPreviews}

type declaration struct {
	settings    Settings
	destination string
	node        *manifest.Node
}

func read(p *manifest.Parser, block *manifest.Node) backend.Declaration {
	var s Settings
	var url manifest.Setting
	var headers, query map[string]string
	oneBody := p.OneOf("a request has one body")
	p.Object(block, "`http`", manifest.Keys{
		"method":    func(n *manifest.Node) { s.Method = strings.ToUpper(p.Word(n)) },
		"url":       func(n *manifest.Node) { url, s.URL = p.Setting(n, manifest.InURL), p.URLTemplate(n) },
		"headers":   func(n *manifest.Node) { s.Headers, headers = p.Templates(n, "`headers`") },
		"query":     func(n *manifest.Node) { s.Query, query = p.Templates(n, "`query`") },
		"body":      oneBody("body", manifest.Into(&s.Body, p.LiteralJSON)),
		"form":      oneBody("form", func(n *manifest.Node) { s.readForm(p, n, FormType) }),
		"multipart": oneBody("multipart", func(n *manifest.Node) { s.readForm(p, n, MultipartType) }),
		"response": func(n *manifest.Node) {
			p.Object(n, "`response`", manifest.Keys{"headers": manifest.Into(&s.ResponseHeaders, p.Words)}, "headers")
		},
	}, "url")
	// The spelling for a JSON body is that of the approvals that are already stored.
	body := s.Encoding.MediaType + string(s.Body)
	return declaration{s, backend.Destination("http", s.Method, url.Identity, query, headers, body), block}
}

// readForm takes each mapping in a multipart form for a file.
func (s *Settings) readForm(p *manifest.Parser, form *manifest.Node, mediaType string) {
	s.Encoding = Encoding{MediaType: mediaType, Files: map[string]string{}}
	fields := 0
	for name, value := range p.Entries(form, "`"+bodyKeys[mediaType]+"`") {
		fields++
		if mediaType == MultipartType && value.IsMapping() {
			s.Encoding.Files[name.Text()] = ""
			checkFile(p, value)
		}
	}
	if fields == 0 {
		p.Errorf(form, `give the form a field, as in {title: "{{title}}"}`)
		return
	}
	s.Body = p.LiteralJSON(form)
}

func checkFile(p *manifest.Parser, file *manifest.Node) {
	keys := manifest.Keys{}
	for _, key := range uploadKeys {
		keys[key] = func(n *manifest.Node) { p.Text(n) }
	}
	p.Object(file, "a file", keys)
	if file.Get("text") == nil && file.Get("base64") == nil {
		p.Errorf(file, "a file needs its content, in `text` or `base64`; it is never read from a path")
	}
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
