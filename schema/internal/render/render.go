// Package render writes a schema's normal form as the JSON Schema that a model is
// shown. What the target's [Profile] cannot say is left out and told in the
// description: a schema is loosened, never narrowed.
package render

import (
	"slices"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
)

const (
	// Deeper than this, a schema goes on in $defs or, if it is inlined, ends.
	// Python's metaschema check recurses, so it has to end somewhere.
	maxDepth = 16
	// Inlining copies a definition for each use, until the repeats come to this many bytes.
	maxRepeatedBytes = 128 << 10
	// Past this many bytes, every further value is written as "anything".
	maxBytes = 8 << 20
	// The size of a schema without its descriptions and literals.
	schemaBytes = 32
	// Equal choices of a union are written once, if they are no larger than this.
	maxComparedBytes = 1 << 10
)

// Write returns the schema for a target. Its problems, each with a path, are what
// the target would refuse or would pass on wrongly.
func Write(root *normal.Form, profile *Profile) (schema *jsonvalue.Value, problems []string) {
	var w *writer
	for depth := maxDepth; depth > 0; depth-- {
		w = &writer{profile: profile, maxDepth: depth, active: map[*normal.Branch]bool{}, expanded: map[variant]bool{}}
		schema = w.root(root)
		if w.repeated <= maxRepeatedBytes {
			break
		}
	}
	if profile.strict {
		return schema, slices.Concat(w.untyped.list, w.lost.list, pastLimits(schema))
	}
	if profile.forbidsStrict != nil && !w.wroteOpen {
		fitsOpenAI := len(w.untyped.list) == 0 && len(pastLimits(schema)) == 0
		if profile.forbidsStrict(fitsOpenAI) {
			forbidStrict(schema)
		}
	}
	return schema, w.lost.list
}

// forbidStrict keeps CAMEL from marking a schema strict that its provider would refuse.
// CAMEL gives up only on meeting an open object, so it is shown one that nothing uses.
func forbidStrict(root *jsonvalue.Value) {
	if properties := root.Get("properties").Children(); len(properties) > 0 {
		properties[0].Value.Set("$defs", jsonvalue.NewObject().Add("not_strict", openObject()))
	}
}

type writer struct {
	profile  *Profile
	maxDepth int
	depth    int // arrays and objects around the schema being written
	written  int // bytes, roughly

	untyped   findings // the values with no fixed shape, which strict mode refuses
	lost      findings // what the declared schema allows and the target cannot send
	wroteOpen bool     // whether an open object has been written below the root

	definitions

	// For a profile that inlines.
	active    map[*normal.Branch]bool
	expanded  map[variant]bool
	repeating int // how many of the active branches were written before
	repeated  int // bytes written while repeating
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
	text := "#" + pointer + ": " + what
	if f.seen == nil {
		f.seen = map[string]bool{}
	}
	if !f.seen[text] {
		f.seen[text] = true
		f.list = append(f.list, text)
	}
}

func (w *writer) count(bytes int) {
	w.written += bytes
	if w.repeating > 0 {
		w.repeated += bytes
	}
}

func (w *writer) root(f *normal.Form) *jsonvalue.Value {
	object := f.Flatten()
	if !w.profile.inlines {
		w.countUses(object)
	}
	w.depth = 1
	s := w.object(object, true)
	s.conditions(object)
	if properties := s.Get("properties").Children(); w.profile.dropsRootDescription && len(properties) > 0 {
		Describe(properties[0].Value, "", s.notes...)
	}
	Describe(s.Value, f.Description, s.notes...)
	w.writeDefinitions(s.Value)
	if w.profile.unwrapsRootUnions {
		wrapUnions(s.Get("properties"))
	}
	return s.Value
}

// form writes what one value may be.
func (w *writer) form(f *normal.Form, optional bool) *jsonvalue.Value {
	w.count(schemaBytes + len(f.Description))
	if w.written > maxBytes {
		return w.anything(f.Pointer)
	}
	nullable := f.Types().Has(normal.Null) || optional && w.profile.nullMeansAbsent && w.overlapping == 0
	choices, untyped := w.choices(f)
	s := w.draft(w.union(choices, nullable && !untyped))
	if len(choices) == 0 && !f.Types().Has(normal.Null) {
		s.note("No value is valid.")
	}
	s.annotations(f.Annotations)
	w.count(s.noteBytes())
	Describe(s.Value, f.Description, s.notes...)
	return s.Value
}

func (w *writer) variant(v variant) *jsonvalue.Value {
	if !w.profile.inlines {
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

// summary ends an inlined schema where it cannot go deeper.
func (w *writer) summary(v variant) *jsonvalue.Value {
	if v.kind == normal.Array {
		return typed(normal.Array).Add("items", w.anything(v.Pointer))
	}
	w.wroteOpen = true
	s := w.anyObject()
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
	if !w.profile.needsType {
		return jsonvalue.NewObject()
	}
	w.wroteOpen = true
	array := typed(normal.Array).Add("items", jsonvalue.NewObject())
	choices := []*jsonvalue.Value{
		typed(normal.String), typed(normal.Number), typed(normal.Boolean), array, w.anyObject(),
	}
	return w.union(choices, true)
}

func (w *writer) anyObject() *jsonvalue.Value {
	if w.profile.spellsOpen() {
		return openObject()
	}
	return typed(normal.Object)
}
