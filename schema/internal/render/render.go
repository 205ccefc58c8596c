// Package render writes a schema's normal form as the JSON Schema that a model is
// shown. One writer serves three dialects. What a dialect cannot say is left out
// and told in the description: a schema is loosened, never narrowed.
package render

import (
	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
)

type dialect int

const (
	// strict is OpenAI's strict subset: every property is required, and null stands for absent.
	strict dialect = iota
	// loose is plain JSON Schema that OpenAI takes with strict: false.
	loose
	// listing is what stock CAMEL turns into one of those two without harm.
	listing
)

const (
	// Deeper than this, an export goes on in $defs and a listing ends. Python's
	// metaschema check recurses, so it has to end somewhere.
	maxDepth = 16
	// A listing inlines each use of a definition, until the repeats come to this many bytes.
	maxRepeatedBytes = 128 << 10
	// Past this many bytes, every further value is written as "anything".
	maxBytes = 8 << 20
	// What a schema weighs besides its descriptions and literals.
	schemaBytes = 32
	// Equal choices of a union are written once, if they are no larger than this.
	maxComparedBytes = 1 << 10
	// CAMEL gives up strict mode on a longer anyOf.
	maxListedUnion = 10
)

// Strict returns the schema in OpenAI's strict subset, or the reasons why that
// would lose something.
func Strict(root *normal.Form) (schema *jsonvalue.Value, obstacles []string) {
	w := newWriter(strict, maxDepth)
	schema = w.root(root)
	if obstacles = append(append(w.untyped.list, w.unsayable.list...), pastLimits(schema)...); len(obstacles) > 0 {
		return nil, obstacles
	}
	return schema, nil
}

// Loose returns the schema for a function that is not strict.
func Loose(root *normal.Form) *jsonvalue.Value { return newWriter(loose, maxDepth).root(root) }

// Listing returns the schema for tools/list, and what stock CAMEL cannot carry even so.
func Listing(root *normal.Form) (schema *jsonvalue.Value, unsayable []string) {
	for depth := maxDepth; ; depth-- {
		w := newWriter(listing, depth)
		if schema = w.root(root); w.repeated > maxRepeatedBytes && depth > 1 {
			continue
		}
		if !w.opened && (len(w.untyped.list) > 0 || len(pastLimits(schema)) > 0) {
			forbidStrict(schema)
		}
		return schema, w.unsayable.list
	}
}

// forbidStrict keeps CAMEL from marking a schema strict that OpenAI would refuse.
// CAMEL gives up only on meeting an open object, so it is shown one that nothing uses.
func forbidStrict(root *jsonvalue.Value) {
	if properties := root.Get("properties").Children(); len(properties) > 0 {
		properties[0].Value.Set("$defs", jsonvalue.NewObject().Add("not_strict", openObject()))
	}
}

type writer struct {
	dialect  dialect
	maxDepth int
	depth    int // arrays and objects around the schema being written
	written  int // bytes, roughly

	// untyped are the values that have no fixed shape, which rules out strict
	// mode. unsayable is what also cannot pass through CAMEL.
	untyped, unsayable findings

	definitions

	// A listing inlines.
	active    map[*normal.Branch]bool
	expanded  map[variant]bool
	repeating int // how many of the active branches were written before
	repeated  int // bytes written while repeating
	opened    bool
	// overlapping counts the unions around the schema in which null cannot stand for absent.
	overlapping int
}

// variant is a branch restricted to one of its types.
type variant struct {
	*normal.Branch
	kind normal.Types
}

type findings struct {
	list []string
	seen map[string]bool
}

func (f *findings) add(pointer, what string) {
	if text := "#" + pointer + ": " + what; !f.seen[text] {
		if f.seen == nil {
			f.seen = map[string]bool{}
		}
		f.seen[text], f.list = true, append(f.list, text)
	}
}

func newWriter(d dialect, depth int) *writer {
	return &writer{dialect: d, maxDepth: depth, active: map[*normal.Branch]bool{}, expanded: map[variant]bool{}}
}

func (w *writer) count(bytes int) {
	w.written += bytes
	if w.repeating > 0 {
		w.repeated += bytes
	}
}

func (w *writer) root(f *normal.Form) *jsonvalue.Value {
	object := f.Flatten()
	if w.dialect != listing {
		w.countUses(object)
	}
	w.depth = 1
	s := w.object(object, true)
	s.conditions(object)
	if properties := s.Get("properties").Children(); w.dialect == listing && len(properties) > 0 {
		Describe(properties[0].Value, "", s.notes...) // CAMEL drops the root's own description.
	}
	Describe(s.Value, f.Description, s.notes...)
	w.writeDefinitions(s.Value)
	return s.Value
}

// form writes what one value may be.
func (w *writer) form(f *normal.Form, optional bool) *jsonvalue.Value {
	if w.count(schemaBytes + len(f.Description)); w.written > maxBytes {
		return w.anything(f.Pointer)
	}
	nullable := f.Types().Has(normal.Null) || optional && w.dialect != loose && w.overlapping == 0
	choices, untyped := w.choices(f)
	s := &draft{Value: w.union(choices, nullable && !untyped), dialect: w.dialect}
	if len(choices) == 0 && !f.Types().Has(normal.Null) {
		s.note("No value is valid.")
	}
	s.annotations(f.Annotations)
	w.count(s.noteBytes())
	Describe(s.Value, f.Description, s.notes...)
	return s.Value
}

func (w *writer) variant(v variant) *jsonvalue.Value {
	if w.dialect != listing {
		if reference := w.reference(v); reference != nil {
			return reference
		}
		return w.inline(v)
	}
	if v.kind != normal.Object && v.kind != normal.Array {
		return w.inline(v)
	}
	// Only objects end a recursion, where there is one: an open object says less
	// than an array of them does.
	if w.active[v.Branch] && v.kind == normal.Object || w.depth >= w.maxDepth || w.repeated > maxRepeatedBytes {
		return w.summary(v)
	}
	if w.expanded[v] {
		w.repeating++
		defer func() { w.repeating-- }()
	}
	wasActive := w.active[v.Branch]
	w.expanded[v], w.active[v.Branch] = true, true
	defer func() { w.active[v.Branch] = wasActive }()
	return w.inline(v)
}

// summary ends a listing where it cannot go deeper.
func (w *writer) summary(v variant) *jsonvalue.Value {
	if v.kind == normal.Array {
		return typed(normal.Array).Add("items", w.anything(v.Pointer))
	}
	w.opened = true
	s := openObject()
	if len(v.Properties) > 0 {
		outline := "An object of the form " + v.Outline() + "."
		w.count(len(outline))
		Describe(s, outline)
	}
	return s
}

func (w *writer) inline(v variant) *jsonvalue.Value {
	w.depth++
	defer func() { w.depth-- }()
	var s *draft
	switch v.kind {
	case normal.Object:
		s = w.object(v.Branch, false)
	case normal.Array:
		s = w.array(v.Branch)
	default:
		s = w.scalar(v)
	}
	if v.Enum != nil {
		w.count(s.literals(v.Enum.Of(v.kind)))
	}
	s.conditions(v.Branch)
	w.count(schemaBytes + s.noteBytes())
	Describe(s.Value, "", s.notes...)
	return s.Value
}

// anything is the schema of a value of which nothing is known. CAMEL would mark {}
// strict, which OpenAI refuses; the open object among the types stops it.
func (w *writer) anything(pointer string) *jsonvalue.Value {
	w.untyped.add(pointer, "a value of any type")
	if w.dialect != listing {
		return jsonvalue.NewObject()
	}
	w.opened = true
	array := typed(normal.Array).Add("items", jsonvalue.NewObject())
	return anyOf(typed(normal.String), typed(normal.Number), typed(normal.Boolean), array, openObject(), typed(normal.Null))
}
