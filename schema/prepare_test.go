package schema_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/schema"
)

// param is the schema of a tool whose one required parameter, v, has this schema.
func param(of string) string {
	return `{"type":"object","required":["v"],"properties":{"v":` + of + `}}`
}

const (
	unset = `{"type":["string","null"],"default":null}`
	pets  = `{"oneOf":[
		{"type":"object","required":["kind"],"properties":{"kind":{"const":"cat"},
			"lives":{"type":"integer","default":9}}},
		{"type":"object","required":["kind","tricks"],"properties":{"kind":{"const":"dog"},
			"tricks":{"type":"integer"},"name":{"type":"string"}}}]}`
	lookup = `{"type":"object","anyOf":[
		{"required":["isbn"],"properties":{"isbn":{"type":"string"}}},
		{"required":["shelf"],"properties":{"shelf":{"type":"integer"},"row":{"type":"integer"}}}]}`
	shipping = `{"type":"object","required":["by"],"properties":{"by":{"enum":["post","hand"]}},
		"if":{"properties":{"by":{"const":"post"}}},"then":{"required":["zip"],"properties":{"zip":{"type":"string"}}}}`
	either = `{"type":"object","oneOf":[{"required":["id"]},{"required":["name"]}],
		"properties":{"id":{"type":"integer","default":1},"name":{"type":"string"},
			"limit":{"type":"integer","default":5}}}`
)

func TestPrepareAccepts(t *testing.T) {
	for _, c := range []struct{ name, schema, send, want string }{
		{"nothing", `{"type":"object"}`, " ", `{}`},
		{"null", `{"type":"object"}`, "null", `{}`},
		{"digits and markup", param(`{}`), `{"v": [1.50, 1E2, "<\u00e9\ud83d\ude00\n>"]}`, `{"v":[1.50,1E2,"<é😀\n>"]}`},
		{"declared keys are sorted", `{"properties":{"b":{},"a":{}}}`, `{"b":1,"a":2}`, `{"a":2,"b":1}`},
		{"free keys keep their order", param(`{"type":"object"}`), `{"v":{"b":1,"a":-1}}`, `{"v":{"b":1,"a":-1}}`},
		{"empty properties are free-form", param(`{"type":"object","properties":{}}`), `{"v":{"a":1}}`,
			`{"v":{"a":1}}`},
		{"strings inside strings", param(`{"type":"array","items":{"type":"boolean"}}`), `{"v":"[\"true\"]"}`,
			`{"v":[true]}`},
		{"a string that fails its pattern", param(`{"type":["string","integer"],"pattern":"^x"}`), `{"v":"7"}`,
			`{"v":7}`},
		{"null in a string", param(`{"type":["integer","null"]}`), `{"v":"null"}`, `{"v":null}`},
		{"the word null", `{"properties":{"v":{"type":"string"}}}`, `{"v":"null"}`, `{"v":"null"}`},
		{"repair in a map", param(`{"additionalProperties":{"type":"integer"}}`), `{"v":{"a":"1"}}`, `{"v":{"a":1}}`},
		{"repair in a tuple", param(`{"prefixItems":[{"type":"string"},{"type":"integer"}]}`), `{"v":["1","2"]}`,
			`{"v":["1",2]}`},
		{"repair in a union", param(pets), `{"v":{"kind":"dog","tricks":"2","name":null}}`,
			`{"v":{"kind":"dog","tricks":2}}`},
		{"the default of the branch", param(pets), `{"v":{"kind":"cat"}}`, `{"v":{"kind":"cat","lives":9}}`},
		{"the reading with the fewest repairs", param(`{"anyOf":[
			{"properties":{"a":{"type":"string"},"b":{"type":"integer"}}},
				{"properties":{"a":{"type":"string"},"b":{"type":"string"}}}]}`),
			`{"v":{"a":null,"b":"1"}}`, `{"v":{"b":"1"}}`},
		{"the branch whose nulls were written",
			param(`{"anyOf":[{"properties":{"kind":{"const":"cat","default":"cat"}}},
			{"properties":{"kind":{"const":"dog","default":"dog"},"tricks":{"type":"integer"}}}]}`),
			`{"v":{"kind":null,"tricks":null}}`, `{"v":{"kind":"dog"}}`},
		{"a default of null", `{"properties":{"v":{"type":["string","null"],"default":null}}}`, `{}`, `{"v":null}`},
		{"a required default", param(`{"type":"integer","default":2}`), `{}`, `{"v":2}`},
		{"a default behind a reference", `{"properties":{"v":{"$ref":"#/$defs/n"}},"$defs":{"n":{"default":2}}}`, `{}`,
			`{"v":2}`},
		{"defaults in a default", `{"properties":{"v":{"default":{},"properties":{"n":{"default":1}}}}}`, `{}`,
			`{"v":{"n":1}}`},
		{"a default without end", `{"properties":{"v":{"$ref":"#","default":{}}}}`, `{}`, `{}`},
		{"a default that would break a rule", either, `{"id":null,"name":"n"}`, `{"limit":5,"name":"n"}`},
		{"a default that meets a rule", either, `{}`, `{"id":1,"limit":5}`},
		{"a null default that a rule counts as given",
			`{"properties":{"a":` + unset + `,"b":` + unset + `},"oneOf":[{"required":["a"]},{"required":["b"]}]}`,
			`{"a":"x","b":null}`, `{"a":"x"}`},
		{"a null default that needs another key",
			`{"properties":{"a":` + unset + `,"b":{"type":"string"}},"dependentRequired":{"a":["b"]}}`,
			`{"a":null,"b":null}`, `{}`},
		{"empty containers of PHP and Lua", `{"properties":{"v":[]},"required":{},"additionalProperties":[]}`,
			`{"v":1,"w":2}`, `{"v":1,"w":2}`},
		{"two branches of a root anyOf", lookup, `{"isbn":"1","shelf":"2","row":null}`, `{"isbn":"1","shelf":2}`},
		{"a property declared under then", shipping, `{"by":"post","zip":"1"}`, `{"by":"post","zip":"1"}`},
		{"null for a property declared under then", shipping, `{"by":"hand","zip":null}`, `{"by":"hand"}`},
		{"unevaluated properties", `{"allOf":[` + shipping + `],"unevaluatedProperties":false}`,
			`{"by":"post","zip":"1"}`, `{"by":"post","zip":"1"}`},
		{"required but not declared", `{"properties":{"a":{}},"required":["b"]}`, `{"b":1}`, `{"b":1}`},
		{"pattern properties", `{"properties":{"a":{}},"patternProperties":{"^x-":{"type":"integer"}}}`, `{"x-a":"1"}`,
			`{"x-a":1}`},
		{"an alias that is taken", `{"properties":{"in":{},"in_":{}}}`, `{"in_":1,"in__":2}`, `{"in":2,"in_":1}`},
		{"nullable", param(`{"type":"string","enum":["a"],"nullable":true}`), `{"v":null}`, `{"v":null}`},
		{"null keywords", `{"type":"object","required":null,"properties":{"v":{"enum":null,"x-order":1}}}`, `{"v":1}`,
			`{"v":1}`},
		{"an anchor", `{"properties":{"v":{"$ref":"#n"}},"$defs":{"n":{"$anchor":"n","type":"integer"}}}`, `{"v":"1"}`,
			`{"v":1}`},
		{"an id", `{"properties":{"v":{"$ref":"n.json"}},"$defs":{"n":{"$id":"n.json","type":"integer"}}}`, `{"v":"1"}`,
			`{"v":1}`},
		{"an unknown format", param(`{"type":"string","format":"path"}`), `{"v":"?"}`, `{"v":"?"}`},
		{"an enum of numbers", param(`{"enum":[100]}`), `{"v":1e2}`, `{"v":1e2}`},
		{"an enum of long numbers", param(`{"items":{"enum":[0,1e21,-1e19]}}`),
			`{"v":[-0,1000000000000000000000,-10000000000000000000]}`,
			`{"v":[-0,1000000000000000000000,-10000000000000000000]}`},
		{"the largest float", param(`{"type":"integer","multipleOf":0.5}`), `{"v":1.7976931348623157e308}`,
			`{"v":1.7976931348623157e308}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := compile(t, c.schema)
			for _, send := range []string{c.send, c.want} {
				if got, err := s.Prepare([]byte(send)); err != nil || string(got.JSON) != c.want {
					t.Errorf("%s became %s (%v), want %s", send, got.JSON, err, c.want)
				}
			}
		})
	}
}

func TestPrepareRefuses(t *testing.T) {
	nested := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	for _, c := range []struct{ name, schema, send, want string }{
		{"not an object", `{}`, `[1]`, `arguments: expected a JSON object of named arguments, got an array`},
		{"broken JSON", `{}`, `{"a":1} x`,
			`arguments: the text is not valid JSON: expected the end of the text at byte 8`},
		{"duplicate keys", `{}`, `{"a":[{"b":1,"\u0062":2}]}`, `a[0].b: is a duplicate key: give it once`},
		{"invalid UTF-8", `{}`, "{\"a\":\"\xff\"}", `arguments: the text is not valid UTF-8`},
		{"half a pair", `{}`, `{"a":"\ud800"}`, `a: is not valid Unicode: it has half of a surrogate pair`},
		{"a huge exponent", `{}`, `{"a":1e999999999}`, `a: is a number whose exponent is past the limit of ±1000`},
		{"too large", `{}`, `{"a":"` + strings.Repeat("x", 4<<20) + `"}`,
			`arguments: exceed the limit of 4 MiB: send less`},
		{"too deep", `{}`, `{"a":` + nested(64) + `}`,
			`a` + strings.Repeat("[0]", 63) + `: is nested more than 64 levels deep`},
		{"too deep inside a string", param(`{"type":"array"}`), `{"v":"` + nested(64) + `"}`,
			`arguments: exceed the limit of 4 MiB and 64 levels once repaired and given their defaults: send less`},
		{"no arguments", `{"type":"object"}`, `{"a":1}`, `a: unknown key, and none is allowed here`},
		{"every problem",
			`{"required":["city"],"properties":{"city":{"type":"string"},` +
				`"days":{"type":"integer","minimum":1,"maximum":9},"dry_run":{}}}`,
			`{"days":0,"dryrun":true,"a b":1}`,
			`days: expected an integer (at least 1, at most 9); dryrun: unknown key, did you mean "dry_run"?; ` +
				`["a b"]: unknown key (allowed: city, days, dry_run); city: is required: expected a string`},
		{"an enum", param(`{"enum":["oak","ash"]}`), `{"v":"elm"}`, `v: expected one of "oak", "ash"`},
		{"a fraction", param(`{"type":"integer"}`), `{"v":1.5}`,
			`v: expected an integer, got a number with a fraction`},
		{"a number for a string", param(`{"type":"string"}`), `{"v":1}`, `v: expected a string, got a number`},
		{"a format", param(`{"type":"string","format":"date"}`), `{"v":"2030-02-30"}`,
			`v: expected a string (in the format date such as 2030-01-31)`},
		{"inside a string", param(`{"type":"array","items":{"type":"integer"}}`), `{"v":"[1,true]"}`,
			`v[1]: expected an integer, got a boolean`},
		{"duplicates after repair", param(`{"items":{"type":"integer"},"uniqueItems":true}`), `{"v":[1.0,"1"]}`,
			`v[1]: repeats item [0], and items must be unique`},
		{"the tagged branch", param(pets), `{"v":{"kind":"dog","lives":1}}`,
			`v.lives: unknown key (allowed: kind, tricks, name); v.tricks: is required: expected an integer`},
		{"an unknown tag", param(pets), `{"v":{"kind":"eel"}}`, `v.kind: expected one of "cat", "dog"`},
		{"a root union", lookup, `{"isbn":null,"shelf":null,"row":null}`,
			`arguments: expected an object {isbn} or an object {shelf, row?}; isbn: expected a string, got null`},
		{"two options of a oneOf", param(`{"oneOf":[{"type":"integer"},{"type":"number"}]}`), `{"v":1}`,
			`v: fits more than one, and must fit exactly one of: an integer or a number`},
		{"two readings",
			param(`{"anyOf":[{"prefixItems":[{"type":"string"},{"type":"integer"}]},` +
				`{"prefixItems":[{"type":"integer"},{"type":"string"}]}]}`),
			`{"v":["1","2"]}`,
			`v: can be read in more than one way: send each value as its own JSON type, to fit one of an array`},
		{"both of two", either, `{"id":1,"name":"n"}`, `arguments: give exactly one of: id, name`},
		{"a property of a condition that does not apply", `{"allOf":[` + shipping + `],"unevaluatedProperties":false}`,
			`{"by":"hand","zip":"1"}`, `zip: is not allowed with the other values given: leave it out`},
		{"a dependency", `{"properties":{"a":{},"b":{}},"dependencies":{"a":["b"]}}`, `{"a":1}`,
			`b: is required when a is given`},
		{"required in a property", `{"properties":{"a":{"type":"string","required":true}}}`, `{}`,
			`a: is required: expected a string`},
		{"the caller's spelling", `{"properties":{"from":{"type":"string"}}}`, `{"from_":1}`,
			`from_: expected a string, got a number`},
		{"a name and its alias", `{"properties":{"from":{}}}`, `{"from_":1,"from":2}`,
			`from_: is another name for from: give only one of them`},
		{"a slow pattern under not", param(`{"not":{"pattern":"^(?=a)(a+)+$"}}`),
			`{"v":"` + strings.Repeat("a", 60) + `!"}`,
			`arguments: took too long to match against the pattern ^(?=a)(a+)+$: send shorter text`},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := compile(t, c.schema).Prepare([]byte(c.send))
			var refusal *schema.ArgumentsError
			if !errors.As(err, &refusal) || err.Error() != c.want {
				t.Errorf("\n got %v\nwant %s", err, c.want)
			}
		})
	}
}

func TestErrorsNeverRepeatAValue(t *testing.T) {
	for _, of := range []string{
		`{"type":"integer"}`, `{"enum":["a"]}`, `{"const":["a"]}`, `{"type":"string","format":"email"}`,
		`{"not":{"minLength":1}}`, pets,
		`{"type":"string","pattern":"^(?!.*s)"}`, `{"type":"array","uniqueItems":true}`,
		`{"type":"array","contains":{"const":1}}`,
	} {
		for _, v := range []string{`"secret"`, `["secret","secret"]`, `{"kind":"secret"}`, `"{\"kind\":\"secret\"}"`} {
			_, err := compile(t, param(of)).Prepare([]byte(`{"v":` + v + `}`))
			if err == nil || strings.Contains(err.Error(), "secret") {
				t.Errorf("%s against %s: %v", v, of, err)
			}
		}
	}
}

func TestErrorsAreBounded(t *testing.T) {
	s := compile(t, param(`{"type":"array","items":{"type":"string"}}`))
	_, err := s.Prepare([]byte(`{"v":[` + strings.Repeat("1,", 10_000) + `1]}`))
	var refusal *schema.ArgumentsError
	if !errors.As(err, &refusal) || len(refusal.Problems) != 51 ||
		!strings.HasSuffix(err.Error(), "more problems than these 50") {
		t.Errorf("got %v", err)
	}
}

func TestALongCallToALongUnionIsChecked(t *testing.T) {
	var options []string
	for i := range 40 {
		options = append(options,
			fmt.Sprintf(`{"required":["kind"],"properties":{"kind":{"const":"k%d"},"note":{"type":"string"}}}`, i))
	}
	s := compile(t, param(`{"type":"array","items":{"oneOf":[`+strings.Join(options, ",")+`]}}`))
	call := func(item string) string { return `{"v":[` + strings.Repeat(item+",", 10_000) + item + `]}` }
	if got, err := s.Prepare([]byte(call(`{"kind":"k39","note":null}`))); string(got.JSON) != call(`{"kind":"k39"}`) {
		t.Errorf("got %.50s, %v", got.JSON, err)
	}
}

func TestCanonical(t *testing.T) {
	s := compile(t, `{}`)
	groups := [][]string{
		{`{"a":100,"b":{"x":1,"y":2}}`, `{"b":{"y":2,"x":1},"a":100.0}`, `{"\u0061":1e2,"b":{"x":0.1E+1,"y":20e-1}}`},
		{`{"a":0}`, `{"a":-0.0}`, `{"a":0e9}`},
		{`{"a":"100"}`}, {`{"a":100}`}, {`{"a":-100}`}, {`{"a":0.01}`, `{"a":1e-2}`}, {`{"a":1e30}`, `{"a":10e29}`},
		{`{"a":9007199254740993}`}, {`{"a":9007199254740992}`}, {`{"a":[1,2]}`}, {`{"a":[2,1]}`}, {`{"a":null}`},
		{`{}`},
	}
	groupOf := map[string]int{}
	for i, group := range groups {
		for _, send := range group {
			a, err := s.Prepare([]byte(send))
			if err != nil {
				t.Fatal(err)
			}
			groupOf[string(a.Canonical())] = i
			groupOf[string(schema.Arguments{Values: a.Values}.Canonical())] = i
		}
		if len(groupOf) != i+1 {
			t.Fatalf("%q does not have one canonical form of its own: %v", group, groupOf)
		}
	}
}

func BenchmarkPrepareAdd(b *testing.B) {
	s := compile(b, `{"type":"object","required":["a","b"],"properties":{"a":{"type":"number"},"b":{"type":"number"}}}`)
	arguments := []byte(`{"a":2,"b":40}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := s.Prepare(arguments); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkPrepareRepairedUnions(b *testing.B) {
	s := compile(b, param(`{"type":"array","items":`+pets+`}`))
	for _, n := range []int{100, 10_000} {
		items := bytes.Repeat([]byte(`,{"kind":"dog","tricks":"2","name":null}`), n)
		arguments := fmt.Appendf(nil, `{"v":[%s]}`, items[1:])
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.SetBytes(int64(len(arguments)))
			for b.Loop() {
				if _, err := s.Prepare(arguments); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
