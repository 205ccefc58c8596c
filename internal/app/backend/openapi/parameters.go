package openapi

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend/httpcall"
	"github.com/mcptools/mcp-tools/internal/app/backend/openapi/document"
)

// A location is where in a request a parameter goes.
type location struct {
	// in is path, query, header or cookie. Swagger also has body and formData.
	in, name string
}

func (l location) is(other location) bool {
	return l == other || l.in == "header" && other.in == "header" && strings.EqualFold(l.name, other.name)
}

type parameter struct {
	location
	// node is nil for a variable of the path that the document does not declare.
	node *document.Node
}

func (p parameter) isRequired() bool { return p.in == "path" || p.node.Get("required").IsTrue() }

var locations = []string{"path", "query", "header", "cookie", "body", "formData"}

// parameters returns those of the operation and of its path, with the path's variables first.
func (im *importer) parameters(op operation) (all []parameter, _ error) {
	for _, name := range pathVariables(op.path) {
		all = withParameter(all, parameter{location: location{"path", name}})
	}
	for _, declared := range slices.Concat(op.pathItem.Get("parameters").Items(), op.node.Get("parameters").Items()) {
		node, err := im.doc.Resolve(declared)
		if err != nil {
			return nil, err
		}
		p := parameter{location{node.Get("in").Text(), node.Get("name").Text()}, node}
		switch {
		case !slices.Contains(locations, p.in) || p.name == "" && p.in != "body":
			return nil, fmt.Errorf("%s: a parameter needs a `name`, and an `in` that is path, query, header or cookie",
				node.Place())
		case p.in != "path" || slices.Contains(pathVariables(op.path), p.name):
			all = withParameter(all, p)
		}
	}
	return all, nil
}

// withParameter lets p replace an earlier parameter of its location.
func withParameter(all []parameter, p parameter) []parameter {
	i := slices.IndexFunc(all, func(earlier parameter) bool { return earlier.is(p.location) })
	if i < 0 {
		return append(all, p)
	}
	all[i] = p
	return all
}

// reservedHeader matches the headers that say who sends a request, or where and how it travels.
var reservedHeader = regexp.MustCompile(`^(?i:(proxy-)?authorization|cookie|host|forwarded|x-forwarded-.*|` +
	`x-(http-)?method(-override)?|x-(original|rewrite)-url|accept|accept-encoding|content-(type|length|encoding)|` +
	`transfer-encoding|connection|upgrade|expect|te|trailer|idempotency-key|traceparent|tracestate)$`)

// isSupplied reports whether a parameter is the manifest's or the product's to send, and never a model's.
func (im *importer) isSupplied(p parameter) bool {
	for name := range im.headers {
		if p.is(location{"header", name}) {
			return true
		}
	}
	return p.in == "query" && im.sendsInQuery(p.name) || p.in == "cookie" && im.sendsCookie(p.name) ||
		p.in == "header" && reservedHeader.MatchString(p.name) || slices.ContainsFunc(im.credentials, p.is)
}

func (a *api) sendsInQuery(name string) bool {
	_, declared := a.query[name]
	address, err := url.Parse(a.url.Value)
	return declared || err == nil && address.Query().Has(name)
}

func (a *api) sendsCookie(name string) bool {
	for header, value := range a.headers {
		cookies := "; " + value.String()
		if strings.EqualFold(header, "Cookie") && strings.Contains(strings.ReplaceAll(cookies, " ", ""), ";"+name+"=") {
			return true
		}
	}
	return false
}

func credentials(doc *document.Document) (all []location) {
	for _, scheme := range securitySchemes(doc).Members() {
		scheme, _ = doc.Resolve(scheme) // One that cannot be read names no parameter.
		if scheme.Get("type").Text() == "apiKey" {
			all = append(all, location{scheme.Get("in").Text(), scheme.Get("name").Text()})
		}
	}
	return all
}

// schema returns what the document says of the parameter's value.
func (p parameter) schema() *document.Node {
	for _, media := range p.node.Get("content").Members() {
		return media.Get("schema")
	}
	if p.node == nil {
		return document.NewObject().Set("type", document.NewString("string"))
	}
	return cmp.Or(p.node.Get("schema"), p.node) // In Swagger, a parameter is its own schema.
}

// layouts has OpenAPI's styles, and Swagger's collection formats.
var layouts = map[string]httpcall.Layout{
	"form": httpcall.Commas, "simple": httpcall.Commas, "csv": httpcall.Commas, "multi": httpcall.Commas,
	"spaceDelimited": httpcall.Spaces, "ssv": httpcall.Spaces, "tsv": httpcall.Tabs,
	"pipeDelimited": httpcall.Pipes, "pipes": httpcall.Pipes,
	"deepObject": httpcall.Brackets, "label": httpcall.Label, "matrix": httpcall.Matrix,
}

func (p parameter) style(swagger bool) (httpcall.Style, error) {
	for mediaType := range p.node.Get("content").Members() {
		if isJSON(bareType(mediaType)) {
			return httpcall.Style{Layout: httpcall.WholeValue}, nil
		}
		return httpcall.Style{}, nil
	}
	switch {
	case swagger:
		return readStyle(p.node, "collectionFormat", "csv")
	case p.in == "path" || p.in == "header":
		return readStyle(p.node, "style", "simple")
	}
	return readStyle(p.node, "style", "form")
}

// readStyle reads that of a parameter, or of a form's field.
func readStyle(n *document.Node, key, usual string) (httpcall.Style, error) {
	name := cmp.Or(n.Get(key).Text(), usual)
	layout, known := layouts[name]
	if !known {
		return httpcall.Style{}, fmt.Errorf("%s: the %s %q is unknown", n.Place(), key, name)
	}
	style := httpcall.Style{Layout: layout, Explode: name == "form" || name == "multi"}
	if explode := n.Get("explode"); explode.Text() != "" {
		style.Explode = explode.IsTrue()
	}
	return style, nil
}
