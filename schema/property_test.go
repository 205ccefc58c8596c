package schema_test

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"reflect"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/schema/openai"
)

// TestMain seeds the property tests. The flags -rapid.seed and -rapid.checks override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// oracle is an independent validator. Compiling also checks the 2020-12 metaschema.
func oracle(t failer, text []byte) *jsonschema.Schema {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:test", decode(t, text)); err != nil {
		t.Fatalf("%v", err)
	}
	s, err := compiler.Compile("urn:test")
	if err != nil {
		t.Fatalf("%s is not a valid schema: %v", text, err)
	}
	return s
}

func TestAStrictModelCanMakeAnyCall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sample := drawSample(t)
		s := compile(t, string(encode(sample.schema)))
		f := openai.Export("f", "f", s, true)
		if !f.Strict {
			t.Fatalf("%s is not strict: %q", s.Declared(), f.NotStrict)
		}
		for _, shown := range [][]byte{f.Parameters, s.Listed()} {
			if err := oracle(t, shown).Validate(decode(t, encode(sample.strict))); err != nil {
				t.Fatalf("%s refuses %s: %v", shown, encode(sample.strict), err)
			}
		}
		want := decode(t, encode(sample.complete))
		for _, send := range []any{sample.strict, sample.plain, sample.complete} {
			if got, err := s.Prepare(encode(send)); err != nil || !reflect.DeepEqual(got.Values, want) {
				t.Fatalf("under %s\n%s became %s (%v), want %s", s.Declared(), encode(send), got.JSON, err,
					encode(want))
			}
		}
	})
}

// Under "if", nothing is closed, repaired or filled in: that is plain JSON Schema.
func TestValidationAgreesWithAnotherValidator(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		test := object{"properties": object{"v": drawKeywordMix(t, 3)}}
		declared := encode(object{"properties": object{"v": true}, "if": test, "else": false})
		s, other := compile(t, string(declared)), oracle(t, declared)
		for range 20 {
			send := encode(object{"v": drawValue(t, 2)})
			_, err := s.Prepare(send)
			if want := other.Validate(decode(t, send)); (err == nil) != (want == nil) {
				t.Fatalf("%s against %s: got %v, want %v", send, declared, err, want)
			}
		}
	})
}

func TestWhatIsAcceptedIsOfferedAndStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		declared := encode(object{"allOf": []any{drawKeywordMix(t, 3)}})
		s, err := schema.Compile(declared)
		if err != nil {
			t.Skip("admits no object")
		}
		shown := [][]byte{openai.Export("f", "f", s, false).Parameters, s.Listed()}
		if bytes.Contains(declared, []byte("prefixItems")) {
			shown = shown[:1] // A listed tuple is not offered further items of other types.
		}
		var offers []*jsonschema.Schema
		for _, text := range shown {
			offers = append(offers, oracle(t, text))
		}
		for range 20 {
			got, accepted := prepareTwice(t, s, encode(drawObject(t, 3)))
			for i, offer := range offers {
				if err := offer.Validate(got.Values); accepted && err != nil {
					t.Fatalf("%s accepts %s, but is shown as %s: %v", declared, got.JSON, shown[i], err)
				}
			}
		}
	})
}

// prepareTwice checks what holds for any schema and any arguments.
func prepareTwice(t failer, s *schema.Schema, send []byte) (got schema.Arguments, accepted bool) {
	got, err := s.Prepare(send)
	if err != nil {
		var refusal *schema.ArgumentsError
		if !errors.As(err, &refusal) || len(refusal.Problems) == 0 {
			t.Fatalf("%s against %s: refused with %#v", send, s.Declared(), err)
		}
		return got, false
	}
	if again, err := s.Prepare(got.JSON); err != nil || !reflect.DeepEqual(again, got) {
		t.Fatalf("under %s\n%s became %s, and then %s (%v)", s.Declared(), send, got.JSON, again.JSON, err)
	}
	if !reflect.DeepEqual(decode(t, got.JSON), got.Values) {
		t.Fatalf("JSON is %s, but Values are %v", got.JSON, got.Values)
	}
	return got, true
}

func FuzzSchema(f *testing.F) {
	for _, c := range knownCases(f) {
		f.Add([]byte(c.InputSchema), []byte(c.Calls[0].Send))
	}
	for _, declared := range []string{param(pets), lookup, shipping, either} {
		f.Add([]byte(declared), []byte(`{"v":{"kind":"cat"},"shelf":"1"}`))
	}
	f.Fuzz(func(t *testing.T, declared, arguments []byte) {
		s, err := schema.Compile(declared)
		if err != nil {
			if mistake := (*schema.CompileError)(nil); !errors.As(err, &mistake) {
				t.Fatalf("refused with %#v", err)
			}
			return
		}
		for _, shown := range [][]byte{s.Listed(), openai.Export("f", "f", s, true).Parameters} {
			compile(t, string(shown))
		}
		prepareTwice(t, s, arguments)
	})
}
