// Package normal turns a JSON Schema of any draft into the one form that
// validation, repair, the MCP listing and the OpenAI export all read.
//
// A Form says what one value may be: any of a list of Branches. A Branch is a
// plain schema with no reference, allOf or union, whose properties and items are
// Forms again. Equal branches are one pointer, so a recursive schema is a cycle,
// and references that double at each level stay as small as they were written.
// What cannot be merged (not, if, dependentSchemas) stays as a branch's Conditions.
package normal

import (
	"math"
	"slices"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/pattern"
)

// Form is what one value may be. With no alternatives, no value is valid.
type Form struct {
	Annotations
	// Pointer is where the form was declared.
	Pointer      string
	Alternatives []Alternative
}

// Annotations describe a value without constraining it.
type Annotations struct {
	Title, Description string
	Default, Examples  *jsonvalue.Value
	Deprecated         bool
}

// Alternative is a branch as one of a form's choices.
type Alternative struct {
	*Branch
	// Description is what the union said of this choice.
	Description string
	picks       []pick
}

// pick records which option of a oneOf an alternative came from.
type pick struct {
	oneOf  *union
	option int
	height int // 1 for a oneOf with no other among its options
}

// Excludes reports whether a oneOf forbids a value to fit both alternatives.
func (a Alternative) Excludes(b Alternative) bool {
	return slices.ContainsFunc(a.picks, func(p pick) bool {
		return slices.ContainsFunc(b.picks, func(q pick) bool { return p.oneOf == q.oneOf && p.option != q.option })
	})
}

// ApplyOneOf returns those of the fitting alternatives that no oneOf rules out.
// Inner oneOfs are settled first: one that fails does not count in the one around it.
func ApplyOneOf(fitting []Alternative) []Alternative {
	for height := 1; height <= maxOneOfHeight && len(fitting) > 1; height++ {
		options := map[*union]int{}
		failed := map[*union]bool{}
		for _, a := range fitting {
			for _, p := range a.picks {
				if option, seen := options[p.oneOf]; seen && option != p.option && p.height == height {
					failed[p.oneOf] = true
				}
				options[p.oneOf] = p.option
			}
		}
		fitting = slices.DeleteFunc(fitting, func(a Alternative) bool {
			return slices.ContainsFunc(a.picks, func(p pick) bool { return failed[p.oneOf] })
		})
	}
	return fitting
}

// Exclusive reports whether the alternative came from a oneOf.
func (a Alternative) Exclusive() bool { return len(a.picks) > 0 }

// Branch is a schema with nothing left to resolve or merge.
type Branch struct {
	Constraints
	// Pointer is where the branch, or its main part, was declared.
	Pointer string
	// Intended is Types, but only object or array for a schema that has properties
	// or items and does not name its type.
	Intended Types

	Properties []*Property
	// Tag is a required property whose one branch lists its values, if there is
	// one. It tells the objects of a union apart.
	Tag *Property
	// Rest constrains the keys that are not Properties.
	Rest []Rest
	// Closed marks an object that declares properties and says nothing of others.
	Closed bool
	// NoUnevaluated marks unevaluatedProperties: false. A FromRule property is then
	// allowed only while a condition that declares it applies.
	NoUnevaluated bool
	Names         []*Form // propertyNames

	Prefix   []*Form
	Items    *Form // the elements after Prefix; nil if nothing is said of them
	Contains []Contains

	Conditions []Condition

	byName map[string]*Property
}

// Constraints are the keywords that hold no schema.
type Constraints struct {
	Types Types
	Enum  *Enum

	Minimum, Maximum *Bound
	MultipleOf       []*jsonvalue.Value

	Length   Range
	Patterns []*pattern.Pattern
	Formats  []string
	Content  []string // media types and encodings, which are described but not checked

	ItemCount Range
	Unique    bool

	KeyCount     Range
	Dependencies []Dependency
}

// Bound is one end of a range of numbers.
type Bound struct {
	Value     *jsonvalue.Value
	Exclusive bool
}

// Unbounded is the Max of a Range that has none.
const Unbounded = math.MaxInt

// Range bounds a count, both ends included.
type Range struct{ Min, Max int }

var anyCount = Range{0, Unbounded}

// Holds reports whether n is in the range.
func (r Range) Holds(n int) bool { return r.Min <= n && n <= r.Max }

// Bounded reports whether the range excludes any count.
func (r Range) Bounded() bool { return r != anyCount }

// Dependency says that one property, when given, needs others.
type Dependency struct {
	Given string
	Needs []string
}

// Property is a named member of an object.
type Property struct {
	Name     string
	Form     *Form
	Required bool
	// FromRule marks a property that only a rule names. Its form is whatever the
	// conditions declare for it, which plain JSON Schema would not always enforce.
	FromRule bool
}

// Rest is what one schema says of the keys that it does not name.
type Rest struct {
	Patterns []PatternProperty
	// Other is for the keys that match no pattern; nil if nothing is said of them.
	Other *Form
}

// PatternProperty constrains the members whose keys match.
type PatternProperty struct {
	Pattern *pattern.Pattern
	Form    *Form
}

// Contains bounds how many elements fit a form.
type Contains struct {
	Form  *Form
	Count Range
	Text  string // the rule as a sentence
}

// Condition holds when a value fits a number of Options within Count or, if it
// has no options, when the value fits Then or Else as it does or does not fit If.
type Condition struct {
	Options        []*Form
	Count          Range
	If, Then, Else *Form  // Then and Else may be nil
	Text           string // the rule as a sentence
}

// Property returns the named property, or nil.
func (b *Branch) Property(name string) *Property { return b.byName[name] }

// Open reports whether an object may have keys other than its Properties.
func (b *Branch) Open() bool {
	if b.Closed {
		return slices.ContainsFunc(b.Rest, func(r Rest) bool { return len(r.Patterns) > 0 })
	}
	return b.KeyCount.Max > 0 &&
		!slices.ContainsFunc(b.Rest, func(r Rest) bool { return len(r.Patterns) == 0 && r.Other.Never() })
}

// Element returns the form of an array's element, or nil if it may be anything.
func (b *Branch) Element(index int) *Form {
	if index < len(b.Prefix) {
		return b.Prefix[index]
	}
	return b.Items
}

// Never reports whether the form is present and admits no value.
func (f *Form) Never() bool { return f != nil && len(f.Alternatives) == 0 }

// Types is the union of the types that the form's branches are meant to have.
func (f *Form) Types() Types {
	var types Types
	for _, a := range f.Alternatives {
		types |= a.Intended
	}
	return types
}

// NullDiffers reports whether the property is optional and null is a value of its
// own, so that a model which must write every key cannot say "absent".
func (p *Property) NullDiffers() bool {
	return !p.Required && p.Form.Types().Has(Null) && !p.Form.Default.Is(jsonvalue.Null)
}

// Enum is a list of distinct allowed values.
type Enum struct {
	Values []*jsonvalue.Value
	set    map[jsonvalue.Key]bool
}

func newEnum(values []*jsonvalue.Value, keep func(*jsonvalue.Value) bool) *Enum {
	e := &Enum{set: make(map[jsonvalue.Key]bool, len(values))}
	for _, v := range values {
		if key := v.Key(); !e.set[key] && keep(v) {
			e.set[key] = true
			e.Values = append(e.Values, v)
		}
	}
	return e
}

// Has reports whether v is one of the values.
func (e *Enum) Has(v *jsonvalue.Value) bool { return e.set[v.Key()] }

// Of returns the values that have one of the types.
func (e *Enum) Of(types Types) []*jsonvalue.Value {
	return slices.DeleteFunc(slices.Clone(e.Values), func(v *jsonvalue.Value) bool { return !types.Has(TypeOf(v)) })
}
