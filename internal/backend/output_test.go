package backend

import (
	"reflect"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/registry"
)

func TestOutputResult(t *testing.T) {
	for output, want := range map[string]registry.Result{
		"":                          {},
		"hello\n":                   {Text: "hello\n"},
		"42":                        {Text: "42"},
		" {\"b\": 1.10, \"a\":2}\n": {JSON: []byte(`{"b":1.10,"a":2}`)},
		"\uFEFF[1]":                 {JSON: []byte(`[1]`)},
		"{}\n{}":                    {Text: "{}\n{}"},
		"a\xffb":                    {Text: "a\uFFFDb"},
		"[\"\xff\"]":                {JSON: []byte("[\"\uFFFD\"]")},
		"12345678901234567890":      {Text: "12345678901234567890"},
		"1234567890123456789é":      {Text: "1234567890123456789", Truncated: true},
		"[]                  []":    {Text: "[]                  ", Truncated: true},
	} {
		o, err := ReadOutput(strings.NewReader(output), 20)
		if got := o.Result(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v; want %+v", output, got, err, want)
		}
	}
}

func TestExcerptKeepsNoHalfWord(t *testing.T) {
	o, _ := ReadOutput(strings.NewReader(strings.Repeat("x", ExcerptSize-5)+" token123456"), 0)
	if got := o.Excerpt(); !strings.HasSuffix(got, "x …") {
		t.Errorf("the excerpt ends in %q", got[len(got)-20:])
	}
}
