package normal

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
)

// Union returns a form that admits what any of the forms does. It has a default
// only if they agree on one. There must be at least one form.
func Union(forms []*Form) *Form {
	if len(forms) == 1 {
		return forms[0]
	}
	union := &Form{Pointer: forms[0].Pointer}
	seen := map[*Branch]bool{}
	for _, f := range forms {
		union.inherit(f.Annotations)
		for _, a := range f.Alternatives {
			if !seen[a.Branch] {
				seen[a.Branch] = true
				choice := Alternative{Branch: a.Branch, Description: cmp.Or(a.Description, f.Description)}
				union.Alternatives = append(union.Alternatives, choice)
			}
		}
	}
	if union.Default != nil && slices.ContainsFunc(forms, func(f *Form) bool { return !f.agreesWith(union.Default) }) {
		union.Default = nil
	}
	return union
}

// agreesWith reports whether sending the value is the same as sending nothing. That
// holds for null where it is refused, since repair then reads it as absent.
func (f *Form) agreesWith(value *jsonvalue.Value) bool {
	if f.Default == nil {
		return value.Is(jsonvalue.Null) && !f.Types().Has(Null)
	}
	return jsonvalue.Equal(f.Default, value)
}

// Flatten returns one object that admits what any of the form's objects does, for
// places where a union cannot stand; nil if the form admits no object. A property
// is required only if every object requires it.
func (f *Form) Flatten() *Branch {
	var objects []Alternative
	for _, a := range f.Alternatives {
		if a.Intended.Has(Object) {
			objects = append(objects, a)
		}
	}
	switch len(objects) {
	case 0:
		return nil
	case 1:
		return objects[0].Branch
	}
	flat := merged{Branch: &Branch{Constraints: unconstrained(), Pointer: f.Pointer, Intended: Object}}
	flat.Closed = !slices.ContainsFunc(objects, Alternative.Open)
	forms, required := map[string][]*Form{}, map[string]int{}
	var outlines []string
	for _, object := range objects {
		for _, p := range object.Properties {
			if flat.Property(p.Name) == nil {
				flat.add(&Property{Name: p.Name})
			}
			forms[p.Name] = append(forms[p.Name], p.Form)
			if p.Required {
				required[p.Name]++
			}
		}
		outlines = append(outlines, object.Outline())
	}
	open := slices.DeleteFunc(slices.Clone(objects), func(a Alternative) bool { return !a.Open() })
	anything := &Form{Alternatives: []Alternative{{Branch: &Branch{Constraints: unconstrained(), Intended: Any}}}}
	for _, p := range flat.Properties {
		if slices.ContainsFunc(open, func(a Alternative) bool { return a.Property(p.Name) == nil }) {
			forms[p.Name] = append(forms[p.Name], anything)
		}
		p.Form, p.Required = Union(forms[p.Name]), required[p.Name] == len(objects)
	}
	rule := "Give one of these sets of arguments: " + strings.Join(outlines, " or ") + "."
	flat.Conditions = []Condition{{Text: rule}}
	return flat.Branch
}
