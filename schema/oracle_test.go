package schema_test

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

// These tests compare Prepare with santhosh-tekuri's validator as a call meets it:
// with objects closed, near misses repaired and defaults filled in.

func TestWhatAToolGetsIsValidToAnotherValidator(t *testing.T) {
	accepted, changed := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		mix := drawKeywordMix(t, 3)
		eachSubschema(mix, spellOut)
		declared := []byte(param(string(encode(mix))))
		s, other := compile(t, string(declared)), oracle(t, declared)
		for range 20 {
			send := encode(object{"v": drawValue(t, 2)})
			got, err := s.Prepare(send)
			if err != nil {
				continue
			}
			accepted++
			if !reflect.DeepEqual(got.Values, decode(t, send)) {
				changed++
			}
			if err := other.Validate(got.Values); err != nil {
				t.Fatalf("under %s\n%s became %s: %v", declared, send, got.JSON, err)
			}
		}
	})
	if accepted == 0 || changed == 0 {
		t.Errorf("%d calls were accepted and %d changed, so too little was compared", accepted, changed)
	}
}

// agree requires that a call passes unchanged under ours exactly if it is valid under theirs.
func agree(t *rapid.T, ours, theirs any) {
	declared := param(string(encode(ours)))
	s, other := compile(t, declared), oracle(t, []byte(param(string(encode(theirs)))))
	for range 20 {
		send := encode(object{"v": drawValue(t, 2)})
		got, err := s.Prepare(send)
		unchanged := err == nil && reflect.DeepEqual(got.Values, decode(t, send))
		if want := other.Validate(decode(t, send)); unchanged != (want == nil) {
			t.Fatalf("under %s\n%s became %s (%v), but the oracle says %v", declared, send, got.JSON, err, want)
		}
	}
}

func TestASchemaThatImpliesNothingMeansWhatTheStandardSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mix := drawKeywordMix(t, 3)
		eachSubschema(mix, spellOut)
		eachSubschema(mix, func(s object) { delete(s, "default") })
		agree(t, mix, mix)
	})
}

// spellOut states the types and the openness that the standard takes for granted.
func spellOut(s object) {
	if s["type"] == nil {
		s["type"] = []any{"object", "array", "string", "number", "boolean", "null"}
	}
	if s["additionalProperties"] == nil {
		s["additionalProperties"] = true
	}
}

func eachSubschema(root any, visit func(object)) {
	s, ok := root.(object)
	if !ok {
		return
	}
	visit(s)
	for keyword, value := range s {
		switch keyword {
		case "properties", "patternProperties", "dependentSchemas":
			for _, part := range value.(object) {
				eachSubschema(part, visit)
			}
		case "allOf", "anyOf", "oneOf", "prefixItems":
			for _, part := range value.([]any) {
				eachSubschema(part, visit)
			}
		case "items", "additionalProperties", "not", "contains", "propertyNames", "if", "then", "else":
			eachSubschema(value, visit)
		}
	}
}

func TestImpliedTypesAndClosedObjectsMeanWhatTheManualSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		implied, stated := drawImplied(t, 3)
		agree(t, implied, stated)
	})
}

// drawImplied returns a schema that leaves types and closing unsaid, and one that says them.
func drawImplied(t *rapid.T, depth int) (implied, stated object) {
	if depth == 0 || upTo(t, 3) == 0 {
		leaf := object{"type": oneOf(t, "integer", "string", "object")}
		return leaf, leaf
	}
	first, firstStated := drawImplied(t, depth-1)
	second, secondStated := drawImplied(t, depth-1)
	switch keyword := oneOf(t, "properties", "items", "anyOf"); keyword {
	case "properties":
		stated = object{"type": "object", "additionalProperties": false}
		stated[keyword] = object{"a": firstStated, "b": secondStated}
		return object{keyword: object{"a": first, "b": second}}, stated
	case "items":
		return object{keyword: first}, object{keyword: firstStated, "type": "array"}
	default:
		return object{keyword: []any{first, second}}, object{keyword: []any{firstStated, secondStated}}
	}
}

func TestAListOfEveryTypeImpliesNoNarrowerOne(t *testing.T) {
	s := compile(t, param(`{"type":["object","array","string","number","boolean","null"],"items":{"type":"string"}}`))
	for _, send := range []string{`{"v":1}`, `{"v":"[\"a\"]"}`, `{"v":{"a":1}}`, `{"v":["a"]}`} {
		if got, err := s.Prepare([]byte(send)); err != nil || string(got.JSON) != send {
			t.Errorf("%s became %s (%v)", send, got.JSON, err)
		}
	}
}
