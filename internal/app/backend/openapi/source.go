// Package openapi makes a tool of each operation in an API's document: Swagger 2.0, or OpenAPI 3.
//
// It only translates. An operation becomes an input schema and the settings of an `http` tool, which package
// httpcall then checks, shows and sends like any other.
package openapi

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/backend/oauth"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// Source is the manifest's `apis`.
var Source = backend.Source{SectionKey: "apis", ReadSection: readAPIs}

type apis []*api

// An api is one entry of `apis`.
type api struct {
	name string
	// The document is at documentURL, or else in documentFile.
	documentURL, documentFile string
	// url is empty if the document says where the API is.
	url            manifest.Setting
	headers, query map[string]placeholder.Template
	oauth          *oauth.Client
	// fixed has null for an argument that is neither offered nor sent.
	fixed map[string]json.RawMessage
	// identities spell the settings that go into each request, for a [backend.Destination].
	identities map[string]any

	selection backend.Selection
	confirm   manifest.Condition
	timeout   time.Duration
	retries   int
	targets   []string
	node      *manifest.Node

	// imported is kept for relistings, which are no reason to read the document again.
	imported *imported
}

func readAPIs(p *manifest.Parser, section *manifest.Node) backend.Section {
	names := manifest.Names{}
	read := func(n *manifest.Node) *api { return readAPI(p, n, names) }
	return apis(manifest.Each(p, "`apis`", read)(section))
}

func readAPI(p *manifest.Parser, entry *manifest.Node, names manifest.Names) *api {
	a := &api{node: entry, confirm: manifest.Condition{Writes: true, Node: entry}, identities: map[string]any{}}
	p.Object(entry, "an API", manifest.Keys{
		"name":    func(n *manifest.Node) { a.name = names.Declare(p, n, "the API") },
		"openapi": func(n *manifest.Node) { a.readLocation(p, n) },
		"url":     func(n *manifest.Node) { a.url = p.WebURL(n, manifest.InURL) },
		"headers": func(n *manifest.Node) { a.headers = a.readSent(p, n, "headers") },
		"query":   func(n *manifest.Node) { a.query = a.readSent(p, n, "query") },
		"oauth2":  func(n *manifest.Node) { a.readOAuth(p, n) },
		"fixed":   func(n *manifest.Node) { a.readFixed(p, n) },
		"prefix":  manifest.Into(&a.selection.Prefix, p.Prefix),
		"include": manifest.Into(&a.selection.Include, p.Selection),
		"exclude": manifest.Into(&a.selection.Exclude, p.Globs),
		"confirm": manifest.Into(&a.confirm, p.Confirm),
		"timeout": manifest.Into(&a.timeout, p.Duration),
		"retries": manifest.Into(&a.retries, p.AtLeast(0)),
		"targets": manifest.Into(&a.targets, p.Words),
	}, "name", "openapi")
	for name := range a.headers {
		if strings.EqualFold(name, "Content-Type") {
			p.Warnf(entry.At("headers", name), "this is ignored, because the document gives the type of each body")
			delete(a.headers, name)
		}
	}
	return a
}

func (a *api) readLocation(p *manifest.Parser, n *manifest.Node) {
	if text := p.Word(n); strings.HasPrefix(text, "${") || strings.Contains(text, "://") {
		a.documentURL = p.WebURL(n, manifest.InURL).Value
	} else {
		a.documentFile = p.Path(n)
	}
}

// readSent reads the headers or the query parameters that every request has.
func (a *api) readSent(p *manifest.Parser, n *manifest.Node, key string) map[string]placeholder.Template {
	templates, identities := p.Templates(n, "`"+key+"`")
	a.identities[key] = identities
	for name, value := range templates {
		isArgument := func(placeholder string) bool { return !backend.IsFact(placeholder) }
		if slices.ContainsFunc(value.Names(), isArgument) {
			p.Errorf(n.At(name), "this is sent with every operation, so it can hold no argument; write a variable "+
				"as ${NAME}, and a fact about the call as {{call.caller}}")
		}
	}
	return templates
}

func (a *api) readOAuth(p *manifest.Parser, block *manifest.Node) {
	settings, identity := oauth.Read(p, block, a.node.Get("headers"))
	a.oauth, a.identities["oauth2"] = oauth.New(settings), identity
}

func (a *api) readFixed(p *manifest.Parser, block *manifest.Node) {
	a.fixed = map[string]json.RawMessage{}
	for key, value := range p.Entries(block, "`fixed`") {
		name := key.Text()
		if strings.Contains(value.Text(), "${") {
			setting := p.NamedSetting(name, value, manifest.InRequest)
			a.fixed[name], a.identities["fixed "+name] = plainjson.Quote(setting.Value), setting.Identity
			continue
		}
		a.fixed[name] = p.LiteralJSON(value)
		if a.fixed[name] == nil {
			a.fixed[name] = json.RawMessage("null")
		}
		a.identities["fixed "+name] = string(a.fixed[name])
	}
}

// Open reads each API's document.
func (all apis) Open(ctx context.Context, host *backend.Host) (imports []backend.Import) {
	for _, a := range all {
		if a.imported == nil && !a.node.Faulty() {
			a.imported = a.importTools(ctx, host)
		}
		tools := backend.Import{
			Label:    fmt.Sprintf("the API %q", a.name),
			Node:     a.node,
			Prefix:   a.selection.Prefix,
			Confirm:  a.confirm,
			Unlisted: a.imported == nil || a.imported.failed,
		}
		if a.imported != nil {
			tools.Specs, tools.Inputs = a.imported.specs, a.imported.inputs
			for _, warning := range a.imported.warnings {
				host.Warnf(a.node, "%s: %s", tools.Label, warning)
			}
		}
		imports = append(imports, tools)
	}
	return imports
}
