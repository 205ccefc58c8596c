package schema_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"testing"

	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/schema/openai"
)

type knownCase struct {
	Name        string
	InputSchema json.RawMessage `json:"input_schema"`
	Strict      bool
	Calls       []struct {
		Send     json.RawMessage
		ToolGets json.RawMessage `json:"tool_gets"`
		Refused  bool
	}
}

func knownCases(t testing.TB) []knownCase {
	t.Helper()
	text, err := os.ReadFile("../testdata/schemas.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []knownCase
	if err := json.Unmarshal(text, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases, error %v", len(cases), err)
	}
	return cases
}

func TestKnownCases(t *testing.T) {
	for _, c := range knownCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			s := compile(t, string(c.InputSchema))
			f := openai.Export(c.Name, c.Name, s, true)
			if f.Strict != c.Strict || f.Strict != (len(f.NotStrict) == 0) {
				t.Errorf("strict = %v because %q, want %v", f.Strict, f.NotStrict, c.Strict)
			}
			for _, call := range c.Calls {
				got, err := s.Prepare(call.Send)
				var refusal *schema.ArgumentsError
				switch {
				case call.Refused != errors.As(err, &refusal):
					t.Errorf("%s: error %v, want refused = %v", call.Send, err, call.Refused)
				case !call.Refused:
					want := decode(t, call.ToolGets)
					if !reflect.DeepEqual(got.Values, want) || !reflect.DeepEqual(decode(t, got.JSON), want) {
						t.Errorf("%s became %s and %v, want %s", call.Send, got.JSON, got.Values, call.ToolGets)
					}
				}
			}
		})
	}
}

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func compile(t failer, declared string) *schema.Schema {
	t.Helper()
	s, err := schema.Compile([]byte(declared))
	if err != nil {
		t.Fatalf("compiling %s: %v", declared, err)
	}
	return s
}

func decode(t failer, text []byte) (v any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		t.Fatalf("decoding %s: %v", text, err)
	}
	return v
}
