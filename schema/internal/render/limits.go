package render

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
)

// OpenAI's limits on a strict schema.
const (
	maxProperties          = 5000
	maxLevels              = 10
	maxEnumValues          = 1000
	maxCharacters          = 120_000
	largeEnum              = 250
	maxLargeEnumCharacters = 15_000
)

// pastLimits names each limit of strict mode that a written schema breaks.
func pastLimits(root *jsonvalue.Value) (broken []string) {
	m := measure{definitions: map[string]*jsonvalue.Value{}, levels: map[*jsonvalue.Value]int{}}
	for _, d := range root.Get("$defs").Children() {
		m.definitions[d.Name] = d.Value
		m.characters += len(d.Name)
	}
	levels := m.visit(root)
	for _, limit := range []struct {
		found, most int
		what        string
	}{
		{levels, maxLevels, "levels of objects and arrays"},
		{m.properties, maxProperties, "properties"},
		{m.enumValues, maxEnumValues, "enum values"},
		{m.characters, maxCharacters, "characters of names and enum values"},
		{m.largestEnum, maxLargeEnumCharacters, "characters in one large enum"},
	} {
		if limit.found > limit.most {
			reason := fmt.Sprintf("#: %d %s, and strict mode takes %d", limit.found, limit.what, limit.most)
			broken = append(broken, reason)
		}
	}
	return broken
}

type measure struct {
	definitions map[string]*jsonvalue.Value
	levels      map[*jsonvalue.Value]int

	properties, enumValues, characters, largestEnum int
}

// visit counts a schema once, and returns its levels. A recursive reference adds none.
func (m *measure) visit(schema *jsonvalue.Value) int {
	if levels, seen := m.levels[schema]; seen || schema == nil {
		return levels
	}
	m.levels[schema] = 0
	m.countEnum(schema.Get("enum").Children())
	below := 0
	for _, p := range schema.Get("properties").Children() {
		m.properties++
		m.characters += utf8.RuneCountInString(p.Name)
		below = max(below, m.visit(p.Value))
	}
	below = max(below, m.visit(schema.Get("items")))
	for _, choice := range schema.Get("anyOf").Children() {
		below = max(below, m.visit(choice.Value))
	}
	if reference := schema.Get("$ref"); reference != nil {
		below = m.visit(m.definitions[strings.TrimPrefix(reference.Text, "#/$defs/")])
	}
	if schema.Get("properties") != nil || schema.Get("items") != nil {
		below++
	}
	m.levels[schema] = below
	return below
}

func (m *measure) countEnum(values []jsonvalue.Member) {
	characters := 0
	for _, v := range values {
		characters += utf8.RuneCountInString(v.Value.Text)
	}
	m.enumValues += len(values)
	m.characters += characters
	if len(values) > largeEnum {
		m.largestEnum = max(m.largestEnum, characters)
	}
}
