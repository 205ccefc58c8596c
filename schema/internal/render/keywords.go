package render

import (
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
)

// draft is a schema being written, with the sentences that say what its keywords cannot.
type draft struct {
	*jsonvalue.Value
	profile *Profile
	notes   []string
}

func (w *writer) draft(schema *jsonvalue.Value) *draft {
	return &draft{Value: schema, profile: w.profile}
}

func (s *draft) note(sentence string) { s.notes = append(s.notes, sentence) }

func (s *draft) noteBytes() int { return len(strings.Join(s.notes, "")) }

// keyword writes the keyword if it is allowed and not yet taken, and else the sentence.
func (s *draft) keyword(allowed bool, name string, value *jsonvalue.Value, sentence string) {
	if allowed && s.Get(name) == nil {
		s.Add(name, value)
	} else {
		s.note(sentence)
	}
}

func (w *writer) scalar(v variant) *draft {
	s := w.draft(jsonvalue.NewObject())
	if v.kind != normal.Any {
		s.Value = typed(v.kind)
	}
	if v.kind.Has(normal.String) {
		s.stringKeywords(v.Branch)
	}
	if v.kind.Has(normal.Number) {
		s.bound(v.Minimum, "minimum", "exclusiveMinimum")
		s.bound(v.Maximum, "maximum", "exclusiveMaximum")
		for _, step := range v.MultipleOf {
			s.keyword(w.profile.takes("multipleOf"), "multipleOf", step, "Must be a multiple of "+step.Text+".")
		}
	}
	if v.kind.Has(normal.String) || !v.Intended.Has(normal.String) {
		for _, format := range v.Formats {
			allowed := w.profile.formats == nil || v.kind == normal.String && slices.Contains(w.profile.formats, format)
			s.keyword(allowed, "format", jsonvalue.NewString(format), "Format: "+format+".")
		}
	}
	return s
}

// countRange writes the bounds on a number of characters or items.
func (s *draft) countRange(r normal.Range, minKeyword, maxKeyword, unit string) {
	if r.Bounded() && (!s.profile.takes(minKeyword) || !s.profile.takes(maxKeyword)) {
		s.note("Must have " + r.Phrase(unit) + ".")
		return
	}
	if r.Min > 0 {
		s.Add(minKeyword, jsonvalue.NewInt(r.Min))
	}
	if r.Max != normal.Unbounded {
		s.Add(maxKeyword, jsonvalue.NewInt(r.Max))
	}
}

func (s *draft) stringKeywords(b *normal.Branch) {
	s.countRange(b.Length, "minLength", "maxLength", "character")
	for _, p := range b.Patterns {
		sentence := "Must match the regular expression /" + p.Source + "/."
		s.keyword(p.Portable(), "pattern", jsonvalue.NewString(p.Source), sentence)
	}
	if len(b.Content) > 0 {
		s.note("Content: " + strings.Join(b.Content, ", ") + ".")
	}
}

func (s *draft) bound(b *normal.Bound, inclusive, exclusive string) {
	switch {
	case b == nil:
	case !b.Exclusive:
		s.Add(inclusive, b.Value)
	case s.profile.takes(exclusive):
		s.Add(exclusive, b.Value)
	default:
		s.Add(inclusive, b.Value)
		s.note("Must not be " + b.Value.Text + ".")
	}
}

// literals writes an enum, and returns its size.
func (s *draft) literals(values []*jsonvalue.Value) int {
	list := jsonvalue.NewArray(values...)
	refused := func(v *jsonvalue.Value) bool {
		return s.profile.plainEnums && (v.IsContainer() || strings.ContainsAny(v.Text, "\"\n")) ||
			s.profile.stringEnums && (!v.Is(jsonvalue.String) || v.Text == "")
	}
	if slices.ContainsFunc(values, refused) {
		s.note("Must be one of " + strings.Join(normal.Literals(values), ", ") + ".")
	} else {
		s.Add("enum", list)
	}
	return list.Size()
}

func (s *draft) conditions(b *normal.Branch) {
	for _, c := range b.Conditions {
		s.note(c.Text)
	}
}

func (s *draft) annotations(a normal.Annotations) {
	if a.Description != "" || a.Default != nil || a.Examples != nil || a.Deprecated {
		s.Value = wrapReference(s.Value)
	}
	if a.Deprecated {
		s.note("Deprecated.")
	}
	if len(a.Examples.Children()) > 0 {
		list := a.Examples.String()
		s.note("Examples: " + list[1:len(list)-1] + ".")
	}
	// Where null stands for absent, a default of null adds nothing.
	if a.Default != nil && (!s.profile.nullMeansAbsent || !a.Default.Is(jsonvalue.Null)) {
		s.keyword(s.profile.takes("default"), "default", a.Default, "Default: "+a.Default.String()+".")
	}
}

// Describe puts lead before a schema's description, and the notes after it.
func Describe(schema *jsonvalue.Value, lead string, notes ...string) {
	parts := []string{lead}
	if existing := schema.Get("description"); existing != nil {
		parts = append(parts, existing.Text)
	}
	var text strings.Builder
	for _, part := range append(parts, notes...) {
		if part == "" {
			continue
		}
		if so := text.String(); so != "" && !strings.ContainsAny(so[len(so)-1:], ".!?:;\n ") {
			text.WriteString(". ")
		} else if so != "" {
			text.WriteByte(' ')
		}
		text.WriteString(part)
	}
	if text.Len() > 0 {
		schema.Set("description", jsonvalue.NewString(text.String()))
	}
}

// wrapReference wraps a reference, beside which no keyword may stand.
func wrapReference(schema *jsonvalue.Value) *jsonvalue.Value {
	if schema.Get("$ref") != nil {
		return anyOf(schema)
	}
	return schema
}

func typed(t normal.Types) *jsonvalue.Value {
	return jsonvalue.NewObject().Add("type", jsonvalue.NewString(t.Name()))
}

func anyOf(choices ...*jsonvalue.Value) *jsonvalue.Value {
	return jsonvalue.NewObject().Add("anyOf", jsonvalue.NewArray(choices...))
}

func openObject() *jsonvalue.Value {
	return typed(normal.Object).Add("additionalProperties", jsonvalue.NewBool(true))
}

func isScalar(schema *jsonvalue.Value) bool {
	name := schema.Get("type") // A $ref has none.
	return name != nil && name.Text != "object" && name.Text != "array"
}

// orNull adds null to a scalar's type, and to its enum.
func orNull(schema *jsonvalue.Value) *jsonvalue.Value {
	if enum := schema.Get("enum"); enum != nil {
		enum.Members = append(enum.Members, jsonvalue.Member{Value: jsonvalue.NewNull()})
	}
	return schema.Set("type", jsonvalue.NewArray(schema.Get("type"), jsonvalue.NewString("null")))
}
