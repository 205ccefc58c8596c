package schema_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/schema/openai"
)

func Example() {
	s, err := schema.Compile([]byte(`{"type": "object", "required": ["city"], "properties": {
		"city": {"type": "string"},
		"days": {"type": "integer", "minimum": 1, "default": 3}}}`))
	if err != nil {
		panic(err)
	}
	arguments, _ := s.Prepare([]byte(`{"city": "Oslo", "days": null}`))
	fmt.Println(string(arguments.JSON))
	_, err = s.Prepare([]byte(`{"citty": "Oslo"}`))
	fmt.Println(err)
	// Output:
	// {"city":"Oslo","days":3}
	// citty: unknown key, did you mean "city"?; city: is required: expected a string
}

func TestCompileNamesTheMistake(t *testing.T) {
	for _, c := range []struct{ schema, pointer, fix string }{
		{`{"type":`, "/type", "not valid JSON"},
		{`[]`, "", "expected a schema"},
		{`{"type":"string"}`, "/type", `write "type": "object"`},
		{param(`{"type":"strnig"}`), "/properties/v/type", `did you mean "string"?`},
		{param(`{"type":["null","float"]}`), "/properties/v/type/1", `did you mean "number"?`},
		{param(`"string"`), "/properties/v", `such as {"type": "string"}`},
		{param(`{"enum":"a"}`), "/properties/v/enum", "a list of values"},
		{param(`{"minimum":"low"}`), "/properties/v/minimum", "expected a number"},
		{param(`{"maxLength":-1}`), "/properties/v/maxLength", "0 or more"},
		{param(`{"multipleOf":0}`), "/properties/v/multipleOf", "greater than 0"},
		{param(`{"pattern":"(a"}`), "/properties/v/pattern", "put a backslash"},
		{`{"required":"a"}`, "/required", "a list of property names"},
		{`{"properties":{"a/b":{"$ref":"#/$defs/Hew"}},"$defs":{"Hue":{},"Hex":{}}}`, "/properties/a~1b/$ref",
			`did you mean "Hex"?`},
		{param(`{"$ref":"other.json#/a"}`), "/properties/v/$ref", "never loaded"},
		{`{"allOf":[{"not":{"$ref":"#"}}]}`, "", "refers to itself"},
	} {
		_, err := schema.Compile([]byte(c.schema))
		var mistake *schema.CompileError
		if !errors.As(err, &mistake) || mistake.Pointer != c.pointer || !strings.Contains(mistake.Message, c.fix) {
			t.Errorf("%s: got %v, want #%s: … %s", c.schema, err, c.pointer, c.fix)
		}
	}
}

func TestDeclaredKeepsOrderAndDigits(t *testing.T) {
	got := compile(t, `{ "type": "object", "properties": {"z": {"minimum": 1.0}, "a": {"title": "<a>"}} }`).Declared()
	if want := `{"type":"object","properties":{"z":{"minimum":1.0},"a":{"title":"<a>"}}}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestShape(t *testing.T) {
	root := compile(t, param(`{"type":["array","null"],"items":`+pets+`}`)).Shape()
	list, _ := root.Property("v")
	pet, _ := list.Items()
	lives, _ := pet.Property("lives")
	_, misspelt := pet.Property("livs")
	_, hasItems := lives.Items()
	got := fmt.Sprint(root.Open(), list.Types(), pet.Names(), pet.Required("kind"), pet.Required("tricks"),
		lives.Types(), misspelt, hasItems)
	if want := "false [array null] [kind lives tricks name] true false [integer] false false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	anything, _ := compile(t, param(`{}`)).Shape().Property("v")
	for _, s := range []schema.Shape{anything, {}} {
		if s.Types() != nil || !s.Open() || s.Names() != nil {
			t.Errorf("any value has types %v and names %v, open = %v", s.Types(), s.Names(), s.Open())
		}
	}
}

func TestListed(t *testing.T) {
	const anything = `{"anyOf":[{"type":"string"},{"type":"number"},{"type":"boolean"},{"type":"array","items":{}},` +
		`{"type":"object","additionalProperties":true},{"type":"null"}]}`
	for _, c := range []struct{ name, properties, want string }{
		{"an optional enum", `"mode":{"enum":["a","b"],"default":"a","description":"How"}`,
			`"mode":{"type":["string","null"],"enum":["a","b",null],"description":"How. Default: \"a\"."}`},
		{"an optional object", `"at":{"properties":{"zip":{"type":"string","maxLength":5}}}`,
			`"at":{"anyOf":[{"type":"object","properties":{"zip":{"type":["string","null"],` +
				`"description":"Must have at most 5 characters."}},` +
				`"required":[],"additionalProperties":false},{"type":"null"}]}`},
		{"a map", `"env":{"type":"object","additionalProperties":{"type":"string"}}`,
			`"env":{"anyOf":[{"type":"object","properties":{},"required":[],` +
				`"additionalProperties":{"type":"string"}},{"type":"null"}]}`},
		{"an array of anything", `"a":{"type":"array"}`,
			`"a":{"anyOf":[{"type":"array","items":` + anything + `},{"type":"null"}]}`},
		{"recursion", `"up":{"$ref":"#"}`,
			`"up":{"anyOf":[{"type":"object","properties":{"up":{"anyOf":[{"type":"object",` +
				`"additionalProperties":true,` +
				`"description":"An object of the form {up?}."},{"type":"null"}]}},"required":[],` +
				`"additionalProperties":false},{"type":"null"}]}`},
		{"a pattern that Python refuses", `"a":{"type":"string","pattern":"^\\p{L}$"}`,
			`"a":{"type":["string","null"],"description":"Must match the regular expression /^\\p{L}$/."}`},
		{"a closed object beside an open one",
			`"a":{"anyOf":[{"properties":{"b":{"type":"string"}}},{"type":"object"}]}`,
			`"a":{"anyOf":[{"type":"object","properties":{},"required":[],"additionalProperties":true},` +
				`{"type":"object","properties":{"b":{"type":"string"}},"required":[],"additionalProperties":false},` +
				`{"type":"null"}]}`},
		{"a union that nothing fits",
			`"a":{"type":"object","required":["b"],"properties":{"b":false},` +
				`"anyOf":[{"properties":{"c":{}}},{"properties":{"d":{}}}]}`,
			`"a":{"type":"null","description":"No value is valid."}`},
		{"a forbidden property", `"a":false`, ``},
		{"names that look alike", `"a-b":{"type":"null"},"a.b":{"type":"null","description":"Dot."}`,
			`"a_b":{"type":"null"},"a_b_":{"type":"null","description":"Stands for \"a.b\". Dot."}`},
		{"aliases", `"self":{"type":"null"},"$top":{"type":"null"},"2fa":{"type":"null"},"größe":{"type":"null"}`,
			`"self_":{"type":"null"},"_top":{"type":"null"},"_2fa":{"type":"null"},"größe":{"type":"null"}`},
	} {
		got := compile(t, `{"type":"object","properties":{`+c.properties+`}}`).Listed()
		want := `{"type":"object","properties":{` + c.want + `},"required":[],"additionalProperties":false}`
		if string(got) != want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, want)
		}
	}
}

func TestUnlistable(t *testing.T) {
	for declared, want := range map[string][]string{
		`{}`:                       {"#: the arguments may have any names"},
		param(`{"type":"object"}`): nil,
		`{"anyOf":[{"properties":{"a":` + unset + `}},{"properties":{"a":{"type":"integer"}}}]}`: nil,
		param(`{"properties":{"a":{"type":["string","null"],"default":null}}}`):                  nil,
		param(`{"properties":{"a":{"type":["string","null"],"default":"x"}}}`): {
			"#/properties/v/properties/a: an optional whose null differs from leaving it out",
		},
	} {
		if got := compile(t, declared).Unlistable(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", declared, got, want)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	s := compile(t, `{"properties":{"from":{"default":{"b":1,"a":2},"properties":{"b":{},"a":{},"c":{"default":3}}}}}`)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			s.Listed()
			openai.Export("f", "f", s, true)
			if got, err := s.Prepare(nil); string(got.JSON) != `{"from":{"a":2,"b":1,"c":3}}` {
				t.Errorf("got %s, %v", got.JSON, err)
			}
		})
	}
	group.Wait()
}

func BenchmarkCompile(b *testing.B) {
	declared := []byte(`{"type":"object","required":["customer","amount"],"properties":{"customer":{"type":"string"},
		"amount":{"type":"number","exclusiveMinimum":0},"note":{"type":"string"},
			"mode":{"enum":["a","b"],"default":"a"}}}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := schema.Compile(declared); err != nil {
			b.Fatal(err)
		}
	}
}
