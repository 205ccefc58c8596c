package render

import (
	"cmp"
	"slices"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
)

// choices writes each of the form's variants but null. It reports whether one of
// them has no type, and so admits null already.
func (w *writer) choices(f *normal.Form) (choices []*jsonvalue.Value, untyped bool) {
	seen := map[string]bool{}
	alternatives := f.Alternatives
	if w.profile.makesStrict && overlaps(alternatives) {
		alternatives = openFirst(alternatives)
		w.overlapping++
		defer func() { w.overlapping-- }()
	}
	for _, a := range alternatives {
		if len(f.Alternatives) > 1 && unsatisfiable(a.Branch) {
			continue
		}
		kinds := (a.Intended &^ normal.Null).Split()
		if a.Intended == normal.Any {
			w.untyped.add(cmp.Or(a.Pointer, f.Pointer), "a value of any type")
			if !w.profile.needsType {
				kinds, untyped = []normal.Types{normal.Any}, true
			}
		}
		for _, kind := range kinds {
			before := w.written
			choice := w.variant(variant{a.Branch, kind})
			w.count(len(a.Description))
			if a.Description != "" && a.Description != f.Description {
				choice = wrapReference(choice)
				Describe(choice, a.Description)
			}
			if len(f.Alternatives) > 1 && w.written-before <= maxComparedBytes {
				text := choice.String()
				if seen[text] {
					continue
				}
				seen[text] = true
			}
			choices = append(choices, choice)
		}
	}
	return choices, untyped
}

// unsatisfiable reports an object that requires a property which no value fits, as
// merging two tagged unions leaves behind.
func unsatisfiable(b *normal.Branch) bool {
	for _, p := range b.Properties {
		if p.Required && p.Form.Never() {
			return b.Intended == normal.Object
		}
	}
	return false
}

func (w *writer) union(choices []*jsonvalue.Value, nullable bool) *jsonvalue.Value {
	if w.profile.typeLists && nullable && len(choices) == 1 && isScalar(choices[0]) {
		return orNull(choices[0])
	}
	if w.profile.nullableKeyword && nullable && len(choices) > 0 {
		// OpenAPI reads the keyword beside a type, and Gemini's SDK puts it beside the union.
		choices[0].Set("nullable", jsonvalue.NewBool(true))
		return w.union(choices, false).Set("nullable", jsonvalue.NewBool(true))
	}
	if nullable || len(choices) == 0 {
		choices = append(choices, typed(normal.Null))
	}
	for w.profile.maxUnion > 0 && len(choices) > w.profile.maxUnion {
		choices = grouped(choices, w.profile.maxUnion)
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return anyOf(choices...)
}

// wrapUnions makes each property that is a union the first, and only, choice of another.
func wrapUnions(properties *jsonvalue.Value) {
	for i, p := range properties.Members {
		if p.Value.Get("anyOf") == nil {
			continue
		}
		wrapper := anyOf(p.Value)
		if description := p.Value.Get("description"); description != nil {
			wrapper.Add("description", description)
			isDescription := func(m jsonvalue.Member) bool { return m.Name == "description" }
			p.Value.Members = slices.DeleteFunc(p.Value.Members, isDescription)
		}
		properties.Members[i].Value = wrapper
	}
}

// grouped nests a long union's choices in unions of at most size choices.
func grouped(choices []*jsonvalue.Value, size int) (groups []*jsonvalue.Value) {
	for len(choices) > 1 && len(groups)+len(choices) > size {
		taken := min(size, len(choices))
		groups = append(groups, anyOf(choices[:taken]...))
		choices = choices[taken:]
	}
	return append(groups, choices...)
}

// overlaps reports a union in which an open object stands beside another object,
// or an array of them beside another array. A null written for the other's
// optional would be valid in the open one, and so reach the tool. The listing
// therefore offers no such null, and puts the open one first: CAMEL stops making
// properties required at the first open object that it meets.
func overlaps(alternatives []normal.Alternative) bool {
	for _, kind := range []normal.Types{normal.Object, normal.Array} {
		count, open := 0, false
		for _, a := range alternatives {
			if a.Intended.Has(kind) {
				count++
				open = open || isOpen(a)
			}
		}
		if count > 1 && open {
			return true
		}
	}
	return false
}

func isOpen(a normal.Alternative) bool {
	openObject := func(a normal.Alternative) bool { return a.Intended.Has(normal.Object) && a.Open() }
	return openObject(a) || a.Intended.Has(normal.Array) && len(a.Prefix) == 0 &&
		(a.Items == nil || slices.ContainsFunc(a.Items.Alternatives, openObject))
}

func openFirst(alternatives []normal.Alternative) []normal.Alternative {
	var open, rest []normal.Alternative
	for _, a := range alternatives {
		if isOpen(a) {
			open = append(open, a)
		} else {
			rest = append(rest, a)
		}
	}
	return append(open, rest...)
}
