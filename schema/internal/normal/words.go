package normal

import (
	"fmt"
	"strings"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
)

// A model reads these words twice: in a description, for what a listing cannot
// say, and in an error, for what its call got wrong.

const (
	maxQuotedRule = 500 // bytes
	maxListed     = 40  // names, values or alternatives
)

// List joins words with commas, and counts the ones past a limit.
func List(words []string) string {
	if len(words) <= maxListed {
		return strings.Join(words, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(words[:maxListed], ", "), len(words)-maxListed)
}

// Literals returns each value as JSON.
func Literals(values []*jsonvalue.Value) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.String()
	}
	return texts
}

// ruleText quotes a rule that has no plainer words, if it is short and stands alone.
func ruleText(lead string, rule *jsonvalue.Value) string {
	if room := maxQuotedRule; rule != nil && quotable(rule, &room) {
		return lead + " the JSON Schema " + rule.String() + "."
	}
	return lead + " a further rule of the tool's schema."
}

func quotable(v *jsonvalue.Value, room *int) bool {
	*room -= len(v.Text) + 2
	for _, m := range v.Members {
		*room -= len(m.Name)
		if m.Name == "$ref" || !quotable(m.Value, room) {
			return false
		}
	}
	return *room >= 0
}

func unionText(k keyword) string {
	var sets []string
	for _, option := range k.value.Members {
		required := option.Value.Get("required")
		if len(option.Value.Members) != 1 || len(required.Children()) == 0 {
			return ruleText("Must match", jsonvalue.NewObject().Add(k.name, k.value))
		}
		var names []string
		for _, name := range required.Members {
			names = append(names, name.Value.Text)
		}
		sets = append(sets, strings.Join(names, " with "))
	}
	if k.name == "oneOf" {
		return "Give exactly one of: " + List(sets) + "."
	}
	return "Give at least one of: " + List(sets) + "."
}

// Phrase says the range in words, such as "at least 2 items".
func (r Range) Phrase(unit string) string {
	lead, n := fmt.Sprintf("%d to ", r.Min), r.Max
	switch {
	case r.Min == r.Max:
		lead = "exactly "
	case r.Max == Unbounded:
		lead, n = "at least ", r.Min
	case r.Min == 0:
		lead = "at most "
	}
	if n != 1 {
		unit += "s"
	}
	return fmt.Sprintf("%s%d %s", lead, n, unit)
}

// Text is the dependency as a sentence.
func (d Dependency) Text() string {
	return "With " + d.Given + ", also give " + List(d.Needs) + "."
}

// Outline names an object's properties, such as {kind: "box", width, depth?}.
func (b *Branch) Outline() string {
	var names []string
	for _, p := range b.Properties {
		if p.Form.Never() {
			continue
		}
		name := p.Name
		if !p.Required {
			name += "?"
		}
		if values := p.Form.Literals(); len(values) == 1 {
			name += ": " + values[0].String()
		}
		names = append(names, name)
	}
	return "{" + List(names) + "}"
}

// Literals returns the values that the form admits, if it lists them all.
func (f *Form) Literals() []*jsonvalue.Value {
	var values []*jsonvalue.Value
	for _, a := range f.Alternatives {
		if a.Enum == nil {
			return nil
		}
		values = append(values, a.Enum.Of(a.Intended)...)
	}
	return values
}

// Expected says in a phrase what the form admits, without describing what is nested.
func (f *Form) Expected() string {
	if f.Never() {
		return "no value"
	}
	if values := f.Literals(); values != nil {
		return OneOf(values)
	}
	var phrases []string
	for _, a := range f.Alternatives[:min(len(f.Alternatives), maxListed)] {
		phrases = appendNew(phrases, a.expected())
	}
	return strings.Join(phrases, " or ")
}

// OneOf says in a phrase that a value is one of these.
func OneOf(values []*jsonvalue.Value) string {
	if len(values) == 1 {
		return values[0].String()
	}
	return "one of " + List(Literals(values))
}

func (b *Branch) expected() []string {
	if b.Enum != nil {
		return []string{OneOf(b.Enum.Of(b.Intended))}
	}
	var phrases []string
	constrained := false
	for _, t := range b.Intended.Split() {
		_, phrase := t.words()
		if t == Object && len(b.Properties) > 0 {
			phrase += " " + b.Outline()
		}
		if details := b.details(t); len(details) > 0 {
			phrase, constrained = phrase+" ("+strings.Join(details, ", ")+")", true
		}
		phrases = append(phrases, phrase)
	}
	if b.Intended == Any && !constrained {
		return []string{"any JSON value"}
	}
	return phrases
}

var formatExamples = map[string]string{
	"date-time": "2030-01-31T09:30:00Z", "date": "2030-01-31", "time": "09:30:00Z", "duration": "P1DT2H",
	"uri": "https://example.com/page",
}

func (b *Branch) details(t Types) []string {
	var details []string
	switch t {
	case String:
		if b.Length.Bounded() {
			details = append(details, b.Length.Phrase("character"))
		}
		for _, p := range b.Patterns {
			details = append(details, "matching "+p.Source)
		}
		for _, format := range b.Formats {
			if example := formatExamples[format]; example != "" {
				format += " such as " + example
			}
			details = append(details, "in the format "+format)
		}
	case Number, Integer:
		details = b.Minimum.words("at least ", "greater than ")
		details = append(details, b.Maximum.words("at most ", "less than ")...)
		for _, step := range b.MultipleOf {
			details = append(details, "a multiple of "+step.Text)
		}
	case Array:
		if b.ItemCount.Bounded() {
			details = append(details, b.ItemCount.Phrase("item"))
		}
	}
	return details
}

func (b *Bound) words(inclusive, exclusive string) []string {
	switch {
	case b == nil:
		return nil
	case b.Exclusive:
		return []string{exclusive + b.Value.Text}
	default:
		return []string{inclusive + b.Value.Text}
	}
}
