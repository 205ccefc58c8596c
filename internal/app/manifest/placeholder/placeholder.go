// Package placeholder parses text in which {{name}} stands for an argument.
//
// A name starts with a letter or '_', and goes on with letters, digits, '_',
// '-' or '.'. Anything else between braces is literal, so {{.Names}} and
// {{ end }} reach a program that has templates of its own.
package placeholder

import (
	"regexp"
	"slices"
	"strings"
)

var pattern = regexp.MustCompile(`\{\{([\pL_][\pL\pN_.-]*)\}\}`)

// A Template is literal text and placeholders, in order. Its zero value is the
// empty text.
type Template struct{ parts []Part }

// A Part is the placeholder Name or, when that is empty, the text Literal.
type Part struct{ Literal, Name string }

// Parse reads a template. Every text is one.
func Parse(text string) Template {
	var t Template
	end := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		t.add(Part{Literal: text[end:match[0]]})
		t.add(Part{Name: text[match[2]:match[3]]})
		end = match[1]
	}
	t.add(Part{Literal: text[end:]})
	return t
}

// Join returns the template of the parts. A name may be any text but the empty one.
func Join(parts ...Part) Template {
	var t Template
	for _, p := range parts {
		t.add(p)
	}
	return t
}

func (t *Template) add(p Part) {
	if p != (Part{}) {
		t.parts = append(t.parts, p)
	}
}

// Parts returns the template's parts, none of which is empty. They must not be changed.
func (t Template) Parts() []Part { return t.parts }

// MapLiterals returns t with each literal replaced by f's result, which stays
// literal whatever it holds.
func (t Template) MapLiterals(f func(string) string) Template {
	var mapped Template
	for _, p := range t.parts {
		if p.Name == "" {
			p.Literal = f(p.Literal)
		}
		mapped.add(p)
	}
	return mapped
}

// Cut splits t around the first sep in a literal, as [strings.Cut] does.
func (t Template) Cut(sep string) (before, after Template, found bool) {
	for _, p := range t.parts {
		if found {
			after.add(p)
			continue
		}
		var rest string
		p.Literal, rest, found = strings.Cut(p.Literal, sep)
		before.add(p)
		after.add(Part{Literal: rest})
	}
	return before, after, found
}

// Split splits t around each sep in a literal, as [strings.Split] does.
func (t Template) Split(sep string) []Template {
	var pieces []Template
	for more := true; more; {
		var piece Template
		piece, t, more = t.Cut(sep)
		pieces = append(pieces, piece)
	}
	return pieces
}

// Names returns the placeholders' names, once each, in order of appearance.
func (t Template) Names() []string {
	var names []string
	for _, p := range t.parts {
		if p.Name != "" && !slices.Contains(names, p.Name) {
			names = append(names, p.Name)
		}
	}
	return names
}

// Sole returns the name of the placeholder that is the whole template, if one is.
func (t Template) Sole() (name string, ok bool) {
	if len(t.parts) != 1 {
		return "", false
	}
	return t.parts[0].Name, t.parts[0].Name != ""
}

// Fill replaces each placeholder by its value, which is never read as a
// template itself. It reports false if one has no value.
func (t Template) Fill(value func(name string) (string, bool)) (string, bool) {
	var filled strings.Builder
	for _, p := range t.parts {
		text, ok := p.Literal, true
		if p.Name != "" {
			text, ok = value(p.Name)
		}
		if !ok {
			return "", false
		}
		filled.WriteString(text)
	}
	return filled.String(), true
}

// String returns the template as it is written.
func (t Template) String() string {
	text, _ := t.Fill(func(name string) (string, bool) { return "{{" + name + "}}", true })
	return text
}
