package schema

import "github.com/mcptools/mcp-tools/schema/internal/normal"

// Shape is a read-only view of what a value may be, with references, allOf and
// unions resolved. The shapes of a recursive schema have no end. The zero Shape
// admits any value.
type Shape struct {
	form   *normal.Form
	object *normal.Branch
}

// Shape returns the shape of the tool's arguments.
func (s *Schema) Shape() Shape { return Shape{s.root, s.flat} }

func shapeOf(f *normal.Form) Shape { return Shape{f, f.Flatten()} }

// Types returns the JSON Schema type names that the value may have, or nil if it
// may have any. "number" includes "integer".
func (s Shape) Types() []string {
	if s.form == nil || s.form.Types() == normal.Any {
		return nil
	}
	names := []string{}
	for _, t := range s.form.Types().Split() {
		names = append(names, t.Name())
	}
	return names
}

// Strings returns the strings that the value may be, or nil unless enum or const
// lists them all.
func (s Shape) Strings() (listed []string) {
	if s.form == nil {
		return nil
	}
	for _, a := range s.form.Alternatives {
		if !a.Types.Has(normal.String) {
			continue
		}
		if a.Enum == nil {
			return nil
		}
		for _, v := range a.Enum.Of(normal.String) {
			listed = append(listed, v.Text)
		}
	}
	return listed
}

// Names returns the declared properties in order, over all the branches of a union.
func (s Shape) Names() []string {
	if s.object == nil {
		return nil
	}
	var names []string
	for _, p := range s.object.Properties {
		names = append(names, p.Name)
	}
	return names
}

func (s Shape) property(name string) *normal.Property {
	if s.object == nil {
		return nil
	}
	return s.object.Property(name)
}

// Property returns the shape of a declared property.
func (s Shape) Property(name string) (Shape, bool) {
	p := s.property(name)
	if p == nil {
		return Shape{}, false
	}
	return shapeOf(p.Form), true
}

// Required reports whether every branch requires the property.
func (s Shape) Required(name string) bool {
	p := s.property(name)
	return p != nil && p.Required
}

// Open reports whether the value may be an object with undeclared keys.
func (s Shape) Open() bool { return s.form == nil || s.object != nil && s.object.Open() }

// Items returns the shape of an array's elements, over all positions and branches.
// It is false if the value cannot be an array, or its elements are not described.
func (s Shape) Items() (Shape, bool) {
	if s.form == nil {
		return Shape{}, false
	}
	var forms []*normal.Form
	for _, a := range s.form.Alternatives {
		if !a.Intended.Has(normal.Array) {
			continue
		}
		if a.Items == nil && len(a.Prefix) == 0 {
			return Shape{}, false
		}
		forms = append(forms, a.Prefix...)
		if a.Items != nil {
			forms = append(forms, a.Items)
		}
	}
	if len(forms) == 0 {
		return Shape{}, false
	}
	return shapeOf(normal.Union(forms)), true
}
