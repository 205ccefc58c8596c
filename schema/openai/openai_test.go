package openai_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/schema/openai"
)

func export(t *testing.T, declared string, strict bool) openai.Function {
	t.Helper()
	s, err := schema.Compile([]byte(declared))
	if err != nil {
		t.Fatal(err)
	}
	return openai.Export("f", "Does <f>.", s, strict)
}

// param is a closed object whose one required property, v, has this schema.
func param(of string) string {
	return `{"type":"object","properties":{"v":` + of + `},"required":["v"],"additionalProperties":false}`
}

func TestStrictLoosensAndSaysSo(t *testing.T) {
	for _, c := range []struct{ declared, want string }{
		{
			`{"type":"string","format":"uuid","pattern":"^a","title":"V"}`,
			`{"type":"string","pattern":"^a","format":"uuid"}`,
		},
		{
			`{"type":"string","format":"uri","minLength":1,"description":"A feed"}`,
			`{"type":"string",` +
				`"description":"A feed. Must have at least 1 character. Format: uri."}`,
		},
		{
			`{"type":"number","minimum":0.50,"exclusiveMinimum":true}`,
			`{"type":"number","exclusiveMinimum":0.50}`,
		},
		{
			`{"allOf":[{"type":"number","maximum":9},{"maximum":5}]}`,
			`{"type":"number","maximum":5}`,
		},
		{
			`{"enum":["a",1,null]}`,
			`{"anyOf":[{"type":"string","enum":["a"]},{"type":"integer","enum":[1]},{"type":"null"}]}`,
		},
		{
			`{"enum":["5\"","6"]}`,
			`{"type":"string","description":"Must be one of \"5\\\"\", \"6\"."}`,
		},
		{
			`{"type":"integer","not":{"const":0}}`,
			`{"type":"integer","description":"Must not match the JSON Schema {\"const\":0}."}`,
		},
		{
			`{"oneOf":[{"const":1,"title":"Low"},{"type":"boolean"}]}`,
			`{"anyOf":[{"type":"integer","enum":[1],"description":"Low"},{"type":"boolean"}]}`,
		},
		{
			`{"type":"array","items":{"type":"null"},"uniqueItems":true}`,
			`{"type":"array","items":{"type":"null"},"description":"Items must be unique."}`,
		},
		{
			`{"items":[{"type":"number"},{"type":"number"}],"additionalItems":false}`,
			`{"type":"array","items":{"type":"number"},"maxItems":2,` +
				`"description":"Items in order: (1) a number, (2) a number."}`,
		},
		{
			`{"properties":{"z":{"type":"integer","default":1}},"anyOf":[{"required":["z"]}]}`,
			`{"type":"object","properties":{"z":` +
				`{"anyOf":[{"type":"integer"},{"type":"null"}],"description":"Default: 1."}},"required":["z"],` +
				`"additionalProperties":false,` +
				`"description":"Give at least one of: z."}`,
		},
	} {
		if f := export(t, param(c.declared), true); !f.Strict || string(f.Parameters) != param(c.want) {
			t.Errorf("%s: strict = %v\n got %s\nwant %s", c.declared, f.Strict, f.Parameters, param(c.want))
		}
	}
}

func TestRecursionGoesThroughDefinitions(t *testing.T) {
	f := export(t,
		`{"properties":{"v":{"$ref":"#/definitions/Tree","description":"Top."}},"required":["v"],"definitions":{
		"Tree":{"type":"array","items":{"$ref":"#/definitions/Tree"}},"Unused":{}}}`, true)
	want := strings.TrimSuffix(param(`{"anyOf":[{"$ref":"#/$defs/Tree"}],"description":"Top."}`), "}") +
		`,"$defs":{"Tree":{"type":"array","items":{"$ref":"#/$defs/Tree"}}}}`
	if !f.Strict || string(f.Parameters) != want {
		t.Errorf("strict = %v\n got %s\nwant %s", f.Strict, f.Parameters, want)
	}
}

func TestWhyNotStrict(t *testing.T) {
	many := func(n int, format string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, ",")
	}
	nested := func(levels int) string {
		return strings.Repeat(`{"properties":{"a":`, levels-1) + `{"type":"string"}` + strings.Repeat(`}}`, levels-1)
	}
	for declared, want := range map[string]string{
		`{}`:                "#/properties/v: a value of any type",
		`{"type":"array"}`:  "#/properties/v/items: a value of any type",
		`{"type":"object"}`: "#/properties/v: a free-form object or map",
		`{"properties":{"a":{"type":["string","null"]}}}`: "#/properties/v/properties/a: " +
			"an optional whose null differs from leaving it out",
		nested(10):                                "",
		nested(11):                                "#: 11 levels of objects and arrays, and strict mode takes 10",
		`{"enum":[` + many(1000, "%d") + `]}`:     "",
		`{"enum":[` + many(1001, "%d") + `]}`:     "#: 1001 enum values, and strict mode takes 1000",
		`{"enum":[` + many(300, `"%060d"`) + `]}`: "#: 18000 characters in one large enum, and strict mode takes 15000",
		`{"properties":{` + many(5000, `"%d":{"type":"string"}`) + `}}`: "#: 5001 properties, " +
			"and strict mode takes 5000",
	} {
		if f := export(t, param(declared), true); f.Strict != (want == "") || strings.Join(f.NotStrict, "\n") != want {
			t.Errorf("%.60s: strict = %v because %q, want %q", declared, f.Strict, f.NotStrict, want)
		}
	}
}

func TestNotStrictKeepsWhatItCan(t *testing.T) {
	const declared = `{"type":"object","properties":{"list":{"type":"array","items":{},"uniqueItems":true},` +
		`"url":{"type":"string","minLength":1,"format":"uri","default":"a:b"}},"required":[],` +
		`"additionalProperties":false}`
	for _, strict := range []bool{true, false} {
		f := export(t, declared, strict)
		if f.Strict || string(f.Parameters) != declared || strict != (len(f.NotStrict) > 0) {
			t.Errorf("asking for strict = %v gave %s, %v, %q", strict, f.Parameters, f.Strict, f.NotStrict)
		}
	}
}

func TestMarshal(t *testing.T) {
	const body = `"name":"f","description":"Does <f>.","parameters":{"type":"object","properties":{},"required":[],` +
		`"additionalProperties":false},"strict":false`
	functions := []openai.Function{export(t, `{"type":"object"}`, false)}
	for format, want := range map[openai.Format]string{
		openai.Chat:      `[{"type":"function","function":{` + body + `}}]`,
		openai.Responses: `[{"type":"function",` + body + `}]`,
	} {
		if got, err := openai.Marshal(functions, format); string(got) != want {
			t.Errorf("%s: got %s, %v", format, got, err)
		}
	}
	if got, err := openai.Marshal(nil, openai.Chat); string(got) != "[]" {
		t.Errorf("no functions: got %s, %v", got, err)
	}
	if _, err := openai.Marshal(nil, "xml"); err == nil {
		t.Error("an unknown format was accepted")
	}
}

func TestWarnings(t *testing.T) {
	functions := slices.Repeat([]openai.Function{{Name: "f", Description: strings.Repeat("é", 1024)}}, 128)
	if got := openai.Warnings(functions); got != nil {
		t.Errorf("at the limits: %q", got)
	}
	got := openai.Warnings(append(functions, openai.Function{Name: "a.b", Description: strings.Repeat("x", 1025)}))
	if len(got) != 3 || !strings.Contains(got[0], "129 tools") || !strings.Contains(got[1], "names") ||
		!strings.Contains(got[2], "1025") {
		t.Errorf("past the limits: %q", got)
	}
}
