package schema_test

import (
	"encoding/json"
	"fmt"
	"slices"

	"pgregory.net/rapid"
)

type object = map[string]any

func encode(v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return text
}

func oneOf[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }

func upTo(t *rapid.T, n int) int { return rapid.IntRange(0, n).Draw(t, "n") }

// sample is a schema that can be strict, with one valid value in three spellings.
type sample struct {
	schema   object
	plain    any // optionals left out
	strict   any // optionals null
	complete any // optionals at their defaults
}

// sampler draws samples, and keeps the definitions that they refer to.
type sampler struct {
	*rapid.T
	definitions object
}

func (g sampler) scalar() sample {
	same := func(schema object, v any) sample { return sample{schema, v, v, v} }
	word := oneOf(g.T, "", "null", "12", "true", "[1]", "é\n")
	return oneOf(g.T,
		same(object{"type": "string", "maxLength": 9}, word),
		same(object{"enum": []any{word, "other", 3}}, word),
		same(object{"type": []any{"string", "integer"}}, oneOf[any](g.T, word, 0)),
		same(object{"type": "integer", "minimum": -1, "exclusiveMinimum": true},
			json.Number(oneOf(g.T, "0", "9223372036854775809"))),
		same(object{"type": "number", "multipleOf": json.Number("0.01")}, json.Number("19.99")),
		same(object{"type": "string", "pattern": "^(?!x)"}, word),
		same(object{"type": "boolean"}, oneOf(g.T, true, false)),
	)
}

func (g sampler) value(depth int) sample {
	if depth == 0 {
		return g.scalar()
	}
	switch upTo(g.T, 5) {
	case 0:
		return g.scalar()
	case 1:
		s, n := g.value(depth-1), upTo(g.T, 2)
		repeat := func(v any) any { return append([]any{}, slices.Repeat([]any{v}, n)...) }
		return sample{object{"type": "array", "items": s.schema}, repeat(s.plain), repeat(s.strict), repeat(s.complete)}
	case 2:
		s := g.value(depth - 1)
		name := fmt.Sprint("d", len(g.definitions))
		g.definitions[name], s.schema = s.schema, object{"$ref": "#/$defs/" + name, "description": "Shared."}
		return s
	case 3:
		return g.union(depth - 1)
	default:
		return g.object(depth-1, "")
	}
}

func (g sampler) union(depth int) sample {
	options := []sample{g.object(depth, "x"), g.object(depth, "y")}
	s := oneOf(g.T, options...)
	s.schema = object{oneOf(g.T, "anyOf", "oneOf"): []any{options[0].schema, options[1].schema}}
	return s
}

// object spreads its properties over the members of an allOf.
func (g sampler) object(depth int, tag string) sample {
	plain, strict, complete := object{}, object{}, object{}
	parts := []any{object{"type": "object"}}
	if tag != "" {
		plain["tag"], strict["tag"], complete["tag"] = tag, tag, tag
		parts = append(parts, object{"properties": object{"tag": object{"const": tag}}, "required": []any{"tag"}})
	}
	for _, name := range []string{"a", "required", "type"}[:1+upTo(g.T, 2)] {
		s := g.value(depth)
		part := object{"properties": object{name: s.schema}}
		switch oneOf(g.T, "required", "given", "absent", "default") {
		case "required":
			part["required"] = []any{name}
			fallthrough
		case "given":
			plain[name], strict[name], complete[name] = s.plain, s.strict, s.complete
		case "default":
			s.schema["default"], complete[name] = s.plain, s.complete
			fallthrough
		default:
			strict[name] = nil
		}
		parts = append(parts, part)
	}
	return sample{object{"allOf": parts}, plain, strict, complete}
}

func drawSample(t *rapid.T) sample {
	g := sampler{t, object{}}
	s := g.object(3, "")
	s.schema["$defs"] = g.definitions
	return s
}

// drawKeywordMix mixes keywords with no regard for sense, over so few names and values
// that a random value often fits.
func drawKeywordMix(t *rapid.T, depth int) any {
	if depth == 0 {
		return oneOf[any](t, true, false, object{"type": "integer"}, object{"type": "string"},
			object{"required": []any{"a"}})
	}
	s := object{}
	for range 1 + upTo(t, 2) {
		switch upTo(t, 9) {
		case 0:
			s["type"] = oneOf[any](t, "object", "array", "string", "integer", "number", []any{"object", "null"},
				[]any{"string", "array"})
		case 1:
			bound := oneOf(t, "minimum", "exclusiveMaximum", "minLength", "maxLength",
				"minItems", "maxItems", "minProperties", "maxProperties")
			s[bound] = upTo(t, 2)
		case 2:
			s[oneOf(t, "const", "default")] = drawValue(t, 1)
		case 3:
			k := oneOf(t, object{"required": []any{"a"}}, object{"uniqueItems": true}, object{"pattern": "^a"},
				object{"multipleOf": 2},
				object{"dependentRequired": object{"a": []any{"b"}}}, object{"enum": []any{1, "a", nil}})
			for name, v := range k {
				s[name] = v
			}
		case 4, 5:
			s["properties"] = object{
				oneOf(t, "a", "b"): drawKeywordMix(t, depth-1),
				oneOf(t, "b", "c"): drawKeywordMix(t, depth-1),
			}
		case 6:
			s[oneOf(t, "allOf", "anyOf", "oneOf", "prefixItems")] = []any{
				drawKeywordMix(t, depth-1), drawKeywordMix(t, depth-1),
			}
		case 7:
			keyword := oneOf(t, "items", "additionalProperties", "not", "contains", "propertyNames")
			s[keyword] = drawKeywordMix(t, depth-1)
		case 8:
			s["if"], s[oneOf(t, "then", "else")] = drawKeywordMix(t, depth-1), drawKeywordMix(t, depth-1)
		default:
			s[oneOf(t, "patternProperties", "dependentSchemas")] = object{"a": drawKeywordMix(t, depth-1)}
		}
	}
	return s
}

func drawValue(t *rapid.T, depth int) any {
	switch kind := upTo(t, 3); {
	case depth == 0 || kind == 0:
		return oneOf[any](t, 1, 0, 2, 1.5, "a", "", "1", "{}", true, nil)
	case kind == 1:
		elements := []any{}
		for range upTo(t, 3) {
			elements = append(elements, drawValue(t, depth-1))
		}
		return elements
	default:
		return drawObject(t, depth)
	}
}

func drawObject(t *rapid.T, depth int) object {
	members := object{}
	for range upTo(t, 2) {
		members[oneOf(t, "a", "b", "c")] = drawValue(t, depth-1)
	}
	return members
}
