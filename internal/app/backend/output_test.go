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

func TestACutLeavesNoPartOfASecret(t *testing.T) {
	for _, sensitive := range []string{"4111 1111 1111 1111", "postgres://app:made-up@db", "ann@example.com"} {
		before := strings.Repeat("x", ExcerptSize-len(sensitive)+2) + " "
		o, _ := ReadOutput(strings.NewReader(before+sensitive), ExcerptSize)
		for _, got := range []string{o.Excerpt(), o.Result().Text} {
			if end := strings.Trim(got, "x …"); end != "" && end != "postgres://app:" {
				t.Errorf("the text ends in %q", end)
			}
		}
	}
}
