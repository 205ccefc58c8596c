package render

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
)

func (w *writer) object(b *normal.Branch, isRoot bool) *draft {
	s := w.draft(typed(normal.Object))
	properties := jsonvalue.NewObject()
	var required []*jsonvalue.Value
	for _, p := range b.Properties {
		if p.Form.Never() && !p.Required {
			continue
		}
		properties.Add(p.Name, w.property(p))
		if p.Required || w.profile.requiresAll {
			required = append(required, jsonvalue.NewString(p.Name))
		}
	}
	s.Add("properties", properties).Add("required", jsonvalue.NewArray(required...))

	if !b.Open() && w.profile.takes("additionalProperties") {
		s.Add("additionalProperties", jsonvalue.NewBool(false))
	}
	if b.Open() {
		w.otherKeys(s, b)
		if isRoot && w.profile.closedRoot {
			w.lost.add("", "the arguments may have any names")
		}
		w.wroteOpen = w.wroteOpen || !isRoot
		if !isRoot && b.Intended != normal.Any {
			w.untyped.add(b.Pointer, "a free-form object or map")
		}
	}

	if b.KeyCount.Bounded() {
		s.note("Must have " + b.KeyCount.Phrase("key") + ".")
	}
	for _, names := range b.Names {
		if expected := names.Expected(); expected != "a string" {
			s.note("Each key must be " + expected + ".")
		}
	}
	for _, d := range b.Dependencies {
		s.note(d.Text())
	}
	return s
}

func (w *writer) property(p *normal.Property) *jsonvalue.Value {
	w.count(len(p.Name))
	if w.profile.nullMeansAbsent && p.NullDiffers() {
		w.lost.add(p.Form.Pointer, "an optional whose null differs from leaving it out")
	}
	f := *p.Form
	if f.Description == "" && lettersAndDigits(f.Title) != lettersAndDigits(p.Name) {
		f.Description = f.Title
	}
	return w.form(&f, !p.Required)
}

// lettersAndDigits tells a title that only restates a name ("User Id") from one that explains it.
func lettersAndDigits(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

// otherKeys says what the undeclared members of an open object may be.
func (w *writer) otherKeys(s *draft, b *normal.Branch) {
	for _, rest := range b.Rest {
		for _, p := range rest.Patterns {
			s.note("Keys matching " + p.Pattern.Source + " take " + p.Form.Expected() + ".")
		}
	}
	forms := otherForms(b)
	isAnything := func(f *normal.Form) bool { return f.Types() == normal.Any }
	takeAnything := len(forms) == 0 || slices.ContainsFunc(forms, isAnything)
	switch {
	case w.profile.spellsOpen() && takeAnything:
		s.Add("additionalProperties", jsonvalue.NewBool(true))
	case w.profile.spellsOpen():
		s.Add("additionalProperties", w.form(normal.Union(forms), false))
	case takeAnything:
		s.note("May have any further keys.")
	default:
		s.note("May have any further keys, each with " + normal.Union(forms).Expected() + ".")
	}
}

// otherForms lists forms one of which every undeclared member fits; none if a
// member may be anything.
func otherForms(b *normal.Branch) []*normal.Form {
	for _, rest := range b.Rest {
		if rest.Other == nil && !b.Closed {
			continue
		}
		var forms []*normal.Form
		for _, p := range rest.Patterns {
			forms = append(forms, p.Form)
		}
		if rest.Other != nil {
			forms = append(forms, rest.Other)
		}
		return forms
	}
	return nil
}

func (w *writer) array(b *normal.Branch) *draft {
	s := w.draft(typed(normal.Array))
	switch {
	case len(b.Prefix) > 0 && !w.profile.takes("prefixItems"):
		s.Add("items", w.tupleItems(s, b))
	case len(b.Prefix) > 0:
		prefix := make([]*jsonvalue.Value, len(b.Prefix))
		for i, f := range b.Prefix {
			prefix[i] = w.form(f, false)
		}
		s.Add("prefixItems", jsonvalue.NewArray(prefix...))
		fallthrough
	default:
		s.Add("items", w.items(b))
	}
	s.countRange(b.ItemCount, "minItems", "maxItems", "item")
	if b.Unique {
		s.keyword(w.profile.takes("uniqueItems"), "uniqueItems", jsonvalue.NewBool(true), "Items must be unique.")
	}
	for _, c := range b.Contains {
		s.note(c.Text)
	}
	return s
}

func (w *writer) items(b *normal.Branch) *jsonvalue.Value {
	switch {
	case b.Items != nil && (len(b.Prefix) == 0 || !b.Items.Never()):
		return w.form(b.Items, false)
	case b.Intended == normal.Any:
		return jsonvalue.NewObject()
	default:
		return w.anything(normal.Extend(b.Pointer, "items"))
	}
}

// tupleItems lets each position hold what any position may, and tells the order.
func (w *writer) tupleItems(s *draft, b *normal.Branch) *jsonvalue.Value {
	var positions []string
	for i, f := range b.Prefix {
		positions = append(positions, fmt.Sprintf("(%d) %s", i+1, f.Expected()))
	}
	forms := slices.Clone(b.Prefix)
	if b.Items != nil && !b.Items.Never() {
		forms = append(forms, b.Items)
		positions = append(positions, "then each "+b.Items.Expected())
	}
	s.note("Items in order: " + strings.Join(positions, ", ") + ".")
	return w.form(&normal.Form{Pointer: b.Pointer, Alternatives: normal.Union(forms).Alternatives}, false)
}
