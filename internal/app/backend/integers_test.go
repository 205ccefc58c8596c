package backend

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/schema"
)

func prepareCounts(t *testing.T, items string) (schema.Arguments, schema.Shape) {
	t.Helper()
	input, err := schema.Compile([]byte(`{"properties":{"v":{"items":
		{"properties":{"a":{"type":"integer"},"b":{"type":"number"}}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	args, err := input.Prepare([]byte(`{"v":[` + items + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	return args, input.Shape()
}

func TestIntegersAreRespelledInACopy(t *testing.T) {
	const sent = `{"a":1},{"a":1000e-1,"b":2.0},{"a":1e999}`
	args, shape := prepareCounts(t, sent)
	respelled, _ := json.Marshal(withPlainIntegers(args, shape).Values)
	if want := `{"v":[{"a":1},{"a":100,"b":2.0},{"a":1e999}]}`; string(respelled) != want {
		t.Errorf("got %s, want %s", respelled, want)
	}
	if original, _ := json.Marshal(args.Values); string(original) != `{"v":[`+sent+`]}` {
		t.Errorf("the original became %s", original)
	}
}

func TestRespellingALongListCopiesLittle(t *testing.T) {
	for _, item := range []string{`{"a":1}`, `{"a":1.0}`, `{"b":1.5}`} {
		args, shape := prepareCounts(t, strings.Repeat(item+",", 100_000)+item)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		withPlainIntegers(args, shape)
		runtime.ReadMemStats(&after)
		if ratio := int(after.TotalAlloc-before.TotalAlloc) / len(args.JSON); ratio > 3 {
			t.Errorf("%s: allocated %d bytes for each one sent", item, ratio)
		}
	}
}
