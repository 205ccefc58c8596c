package normal

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcptools/mcp-tools/internal/suggest"
	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
)

// index holds everything in a document that a reference can name. Nothing outside
// the document is ever loaded.
type index struct {
	named map[string]place              // by $id, or by $id#anchor
	base  map[*jsonvalue.Value]*url.URL // what a schema's references are relative to
	keys  map[*jsonvalue.Value]map[string]*jsonvalue.Value
}

type place struct {
	value   *jsonvalue.Value
	pointer string
}

var (
	documentURL = &url.URL{Scheme: "schema", Host: "tool", Path: "/"}

	// The keys of these keywords are names, and the values of those are data: in
	// neither is "$id" a keyword.
	nameKeywords = []string{
		"properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies",
	}
	dataKeywords = []string{"default", "const", "enum", "examples"}
)

func newIndex(document *jsonvalue.Value) *index {
	root := place{value: document}
	x := &index{
		named: map[string]place{documentURL.String(): root},
		base:  map[*jsonvalue.Value]*url.URL{},
		keys:  map[*jsonvalue.Value]map[string]*jsonvalue.Value{},
	}
	x.scan(root, documentURL, false)
	return x
}

func (x *index) scan(at place, base *url.URL, holdsNames bool) {
	if !holdsNames {
		base = x.register(at, base)
	}
	x.base[at.value] = base
	for i, m := range at.value.Members {
		if !m.Value.IsContainer() || !holdsNames && slices.Contains(dataKeywords, m.Name) {
			continue
		}
		if at.value.Is(jsonvalue.Array) {
			m.Name = strconv.Itoa(i)
		}
		x.scan(place{m.Value, Extend(at.pointer, m.Name)}, base, !holdsNames && slices.Contains(nameKeywords, m.Name))
	}
}

// register records the names that a schema gives itself, and returns its base.
func (x *index) register(at place, base *url.URL) *url.URL {
	for _, key := range []string{"$id", "id", "$anchor", "$dynamicAnchor"} {
		v := at.value.Get(key)
		if !v.Is(jsonvalue.String) {
			continue
		}
		name := v.Text
		if strings.HasSuffix(key, "nchor") {
			name = "#" + name
		}
		id, err := base.Parse(name)
		if err != nil {
			continue
		}
		if _, taken := x.named[id.String()]; !taken {
			x.named[id.String()] = at
		}
		if id.Fragment == "" {
			base = id
		}
	}
	return base
}

// children returns a container's members by key or index.
func (x *index) children(v *jsonvalue.Value) map[string]*jsonvalue.Value {
	if x.keys[v] == nil {
		x.keys[v] = make(map[string]*jsonvalue.Value, len(v.Members))
		for i, m := range v.Members {
			if v.Is(jsonvalue.Array) {
				m.Name = strconv.Itoa(i)
			}
			x.keys[v][m.Name] = m.Value
		}
	}
	return x.keys[v]
}

// follow walks a JSON pointer. If that fails, it returns the nearest key where it did.
func (x *index) follow(at place, pointer string) (end place, near string) {
	for key := range jsontext.Pointer(pointer).Tokens() {
		children := x.children(at.value)
		if children[key] == nil {
			return place{}, suggest.Nearest(key, slices.Sorted(maps.Keys(children)))
		}
		at = place{children[key], Extend(at.pointer, key)}
	}
	return at, ""
}

func (x *index) find(base *url.URL, reference string) (target place, near string) {
	address, fragment, _ := strings.Cut(reference, "#")
	if decoded, err := url.PathUnescape(fragment); err == nil {
		fragment = decoded
	}
	u, err := base.Parse(address)
	if err != nil {
		return place{}, ""
	}
	if fragment != "" && fragment[0] != '/' {
		u.Fragment = fragment
		return x.named[u.String()], ""
	}
	if resource, ok := x.named[u.String()]; ok {
		return x.follow(resource, fragment)
	}
	return place{}, ""
}

func (r *reader) resolve(n *node, k keyword) *node {
	reference := r.text(k)
	if r.err != nil {
		return nil
	}
	if r.index == nil {
		r.index = newIndex(r.document)
	}
	base := cmp.Or(r.index.base[n.source], documentURL)
	target, near := r.index.find(base, reference)
	if target.value == nil && strings.HasPrefix(reference, "#") {
		// Generators put an $id on a subschema and still mean the document's root.
		target, _ = r.index.find(documentURL, reference)
	}
	switch {
	case target.value != nil:
		return r.schema(target.value, target.pointer)
	case near != "":
		r.fail(k.pointer, "%q points to nothing: did you mean %q?", reference, near)
	case strings.HasPrefix(reference, "#"):
		r.fail(k.pointer, "%q points to nothing: define it under $defs", reference)
	default:
		r.fail(k.pointer, "%q is outside this schema, and files and URLs are never loaded: copy it under $defs",
			reference)
	}
	return nil
}
