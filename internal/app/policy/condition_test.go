package policy_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/policy"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

func tool(t *testing.T, name, properties string) policy.Tool {
	t.Helper()
	s, err := schema.Compile([]byte(`{"type":"object","properties":{` + properties + `}}`))
	if err != nil {
		t.Fatal(err)
	}
	return policy.Tool{Name: name, Shape: s.Shape()}
}

const payment = `
	"amount": {"type":"number"}, "count": {"type":"integer"}, "note": {"type":"string"},
	"to": {"type":"object","properties":{"country":{"type":"string"}}},
	"lines": {"type":"array","items":
		{"type":"object","properties":{"price":{"type":"number"},"sku":{"type":"string"}}}},
	"stage": {"enum":["prod","dev"]}, "size": {"anyOf":[{"const":"small"},{"type":"string","minLength":9}]},
	"tags": {"type":"array","items":{"type":"string"}},
	"meta": {"type":"object","additionalProperties":true},
	"extra": {"type":"object","properties":{"colour":{}},"additionalProperties":true}`

// evaluator returns a function that evaluates the condition, to "true", "false" or "error".
func evaluator(t *testing.T, source, args string) func() string {
	t.Helper()
	pay := tool(t, "pay", payment)
	condition, err := policy.Compile(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	if mistakes := condition.Check([]policy.Tool{pay}); mistakes != nil {
		t.Errorf("%s: %q", source, mistakes)
	}
	call := registry.Call{Tool: "pay", Caller: "bot"}
	decoder := json.NewDecoder(strings.NewReader(args))
	decoder.UseNumber()
	if err := decoder.Decode(&call.Arguments.Values); err != nil {
		t.Fatal(err)
	}
	return func() string {
		holds, err := condition.Eval(call, pay.Shape)
		if err != nil {
			return "error"
		}
		return strconv.FormatBool(holds)
	}
}

func TestEval(t *testing.T) {
	many := `{"tags":[` + strings.Repeat(`"a",`, 300) + `"a"]}`
	for _, c := range []struct{ source, args, want string }{
		{`args.amount > 100`, `{"amount":100}`, "false"},
		{`args.amount > 100`, `{"amount":100.5}`, "true"},
		{`args.amount > 100`, `{"amount":100.00000000000000000001}`, "true"},
		{`100 < args.amount`, `{"amount":99.99999999999999999999}`, "false"},
		{`args.amount > 100`, `{"amount":1e400}`, "true"},
		{`args.amount > 100`, `{"amount":1e999999999}`, "error"},
		{`args.count > 9007199254740992`, `{"count":9007199254740993}`, "true"},
		{`args.count * 2 > 10`, `{"count":9223372036854775807}`, "true"},
		{`args.count * 1.5 + args.amount == 8`, `{"count":5.0,"amount":0.5}`, "true"},
		{`args.count / 2 > 2`, `{"count":5}`, "true"},
		{`int(args.count / 3) == 1 && args.count % 2 == 1`, `{"count":5}`, "true"},
		{`args.amount * 3 == 0.3 && args.amount in [0.1] && -args.amount < 0`, `{"amount":0.10}`, "true"},
		{`args.amount == 100 && double(args.amount) >= 100.0`, `{"amount":1e2}`, "true"},
		{`double(args.note) > 1`, `{"note":"1.000000000000000000001"}`, "true"},
		{`args.amount / 0 > 1`, `{"amount":1}`, "error"},
		{`args.count != 9007199254740992.0`, `{"count":9007199254740993}`, "true"},
		{`args.count == 9007199254740993.0`, `{"count":9007199254740993}`, "true"},
		{`args.count >= 9007199254740993.0`, `{"count":9007199254740992}`, "false"},
		{`args.count in [9007199254740992.0]`, `{"count":9007199254740993}`, "false"},
		{`[args.count] == [9007199254740992.0]`, `{"count":9007199254740993}`, "false"},
		{`args.count == args.amount`, `{"count":9223372036854775807,"amount":9223372036854776000}`, "false"},
		{`18446744073709551615u == args.count`, `{"count":18446744073709551615}`, "true"},
		{`uint(args.count) == args.count && uint(2.5) % 2u == 0u`, `{"count":18446744073709551615}`, "true"},
		{`uint(args.count) > 1u`, `{"count":-1}`, "error"},
		{`args.amount == 0.1000000000000000000001`, `{"amount":0.1}`, "false"},
		{"'é😀' != '' &&\n args.amount == -.1000000000000000000001e1", `{"amount":-1.000000000000000000001}`, "true"},
		{`args.amount == -1.5 && args.amount - -0.5 == -1e0 && args.amount-1.0 == -2.5`, `{"amount":-1.5}`, "true"},
		{`args.count % 2 == 1 && -7 % 2.0 == -1`, `{"count":100000000000000000001}`, "true"},
		{`args.amount % 2 == 1`, `{"amount":1.5}`, "error"},
		{`args.count % 0 == 1`, `{"count":1}`, "error"},
		{`int(args.amount) == 1e30`, `{"amount":1e30}`, "true"},
		{`string(args.amount) == "1234567.5"`, `{"amount":1234567.5}`, "true"},
		{`string(args.amount) == "0.00001"`, `{"amount":1e-5}`, "true"},
		{`string(args.amount) == "-100.00000000000000000001"`, `{"amount":-100.00000000000000000001}`, "true"},
		{`string(args.count) == "1000000000000000000000"`, `{"count":1e21}`, "true"},
		{`string(args.count / 3) == ""`, `{"count":1}`, "error"},
		{`string(true) + string(b"a") + string("b") + string(duration("1s")) == "trueab1s"`, `{}`, "true"},
		{`string(args.note) == "null"`, `{}`, "error"},
		{`"%s".format([args.amount]) == "1234567.5"`, `{"amount":1234567.5}`, "true"},
		{`"%.1f".format([2.0]) == "2.0" && [5, 6][dyn(1u)] == 6 && {1u: true}[args.count]`, `{"count":1}`, "true"},
		{`2 in args.meta.list`, `{"meta":{"list":[1e999999999]}}`, "error"},

		{`args.note == null && !has(args.note) && !("note" in args) && size(args) == 0`, `{}`, "true"},
		{`has(args.note) && args.note != null`, `{"note":""}`, "true"},
		{`args.to.country == null`, `{"to":{}}`, "true"},
		{`has(args.to.country)`, `{}`, "false"},
		{`args.amount > 100`, `{}`, "error"},
		{`args.meta.env == "production"`, `{"meta":{}}`, "error"},
		{`args.amount`, `{"amount":1}`, "error"},

		{`tool == "pay" && caller.startsWith("b")`, `{}`, "true"},
		{`args.note.lowerAscii() + "!" >= "abc!" && args.note.matches("^A")`, `{"note":"ABC"}`, "true"},
		{`args.note.indexOf("b") == 1 && args.note.lastIndexOf("b", 2) == 1`, `{"note":"abcb"}`, "true"},
		{`args.note.replace("b", "-", 1).split("-").join("+") == "a+cb"`, `{"note":"abcb"}`, "true"},
		{`matches(args.note, args.size)`, `{"note":"a","size":"^a$"}`, "true"},
		{`args.tags.join() == "ab"`, `{"tags":["a","b"]}`, "true"},
		{`args.note.matches("a") || args.note.indexOf("a") < 0`, `{}`, "error"},
		{`args.to == {"country": "NL"} && args.to.exists(k, k == "country")`, `{"to":{"country":"NL"}}`, "true"},
		{`args.lines.filter(l, l.sku == null).map(l, l.price * 2) == [3]`, `{"lines":[{"price":1.5},{"sku":"a"}]}`,
			"true"},
		{`args.lines.exists_one(l, l.price > 1) && args.lines[0].price == 2`, `{"lines":[{"price":2}]}`, "true"},
		{`timestamp(args.note) + duration("1h") > timestamp("2030-01-01T00:00:00Z")`, `{"note":"2029-12-31T23:30:00Z"}`,
			"true"},
		{`args.tags.all(a, args.tags.all(b, args.tags.all(c, a == c)))`, many, "error"},
	} {
		if got := evaluator(t, c.source, c.args)(); got != c.want {
			t.Errorf("%s for %.60s: got %s, want %s", c.source, c.args, got, c.want)
		}
	}
}

func TestCompileSaysWhatToType(t *testing.T) {
	for source, want := range map[string]string{
		`amount > 100`:                "args.amount",
		`arg.amount > 100`:            `did you mean "args"?`,
		`args.a == True`:              `did you mean "true"?`,
		`len(args.a) > 1`:             `did you mean "size"?`,
		`args.a.startswith("x")`:      `did you mean "startsWith"?`,
		`args.a > 1 and args.b > 1`:   "&&",
		`args.a = 1`:                  "==",
		`args.a == “x”`:               "straight quotes",
		`size(args.a)`:                "true or false",
		`args.a.matches("(unclosed")`: "matches",
	} {
		if _, err := policy.Compile(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func TestCheck(t *testing.T) {
	one := []policy.Tool{tool(t, "pay", payment)}
	two := []policy.Tool{tool(t, "ping", `"host":{}`), one[0]}
	for _, c := range []struct {
		source string
		tools  []policy.Tool
		want   string
	}{
		{`args.amout > 1 && args.amout.x`, one, `args.amout is not an argument of pay; did you mean "amount"?`},
		{`args["amout"] > 1`, one, `"amount"?`},
		{`has(args.nots)`, one, `"note"?`},
		{`"nots" in args`, one, `"note"?`},
		{`args.to.contry == "x"`, one, `args.to.contry is not an argument of pay; did you mean "country"?`},
		{`args.lines[0].prise > 1`, one, `args.lines[].prise`},
		{`args.lines.filter(l, l.price > 1).exists(m, m.skus == "")`, one, `"sku"?`},
		{`[args.to].exists(t, t.contry == "")`, one, `"country"?`},
		{`args.note.length > 1`, one, `args.note.length`},
		{`args.count == "1"`, one, `args.count is of type integer, and never equals a string`},
		{`args.count in [1, "2"]`, one, `args.count is of type integer, and never equals a string`},
		{`args.lines.all(l, 7 != l.sku)`, one, `args.lines[].sku is of type string`},
		{`args.count == 1.0 && args.extra.colour == 1 && args.note != null`, one, ""},
		{`args.stage == "production"`, one, `args.stage never equals "production"; use one of prod, dev`},
		{`args.stage in ["dev", "Prod"]`, one, `never equals "Prod"`},
		{`args.stage != "prod" && args.size == "very large"`, one, ""},
		{`args.extra.color == 1`, one, `"colour"?`},
		{`args.extra["size"] == 1 && args.meta.any.depth && "x" in args.tags`, one, ""},

		{`args.amount > 1`, two, "args.amount is not an argument of ping; leave that tool out"},
		{`has(args.amount) && args.amount > 1`, two, ""},
		{`has(args.to) && args.to.country == ""`, two, ""},
		{`tool == "pay" && args.amount > 1`, two, ""},
		{`has(args.amout) && args.amout > 1`, two, `of pay; did you mean "amount"?`},
	} {
		condition, err := policy.Compile(c.source)
		if err != nil {
			t.Fatalf("%s: %v", c.source, err)
		}
		got := condition.Check(c.tools)
		if c.want == "" && got != nil || c.want != "" && (len(got) != 1 || !strings.Contains(got[0], c.want)) {
			t.Errorf("%s: got %q, want %q", c.source, got, c.want)
		}
	}
}

func TestFixed(t *testing.T) {
	for source, want := range map[string]string{
		`!read_only`:                         "false",
		`tool.startsWith("pa")`:              "true",
		`!read_only && args.amount > 1`:      "false",
		`args.amount > 1 || tool == "pay"`:   "true",
		`read_only && args.amount > 1`:       "depends",
		`caller == "bot"`:                    "depends",
		`caller in ["bot"]`:                  "depends",
		`"a" in [args.note]`:                 "depends",
		`"note" in args`:                     "depends",
		`has(args.note)`:                     "depends",
		`size(args) > 0`:                     "depends",
		`args.note.matches("a")`:             "depends",
		`args.note.under("a")`:               "depends",
		`args.note.split("a") == []`:         "depends",
		`args.tags.exists(t, true)`:          "depends",
		`["a"].exists(t, t == args["note"])`: "depends",
		`{"a": true}[args.note]`:             "depends",
		`type(args.note) == string`:          "depends",
		`1 / 0 > 1`:                          "depends",
	} {
		condition, err := policy.Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		got := "depends"
		if holds, fixed := condition.Fixed(policy.Tool{Name: "pay", ReadOnly: true}); fixed {
			got = strconv.FormatBool(holds)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestReadOnlyTellsToolsApart(t *testing.T) {
	condition, err := policy.Compile(`!read_only && args.amount > 1`)
	if err != nil {
		t.Fatal(err)
	}
	list := tool(t, "list", "")
	if mistakes := condition.Check([]policy.Tool{tool(t, "pay", payment), list}); len(mistakes) != 1 {
		t.Errorf("with a writing tool that lacks the argument: %q", mistakes)
	}
	list.ReadOnly = true
	if mistakes := condition.Check([]policy.Tool{tool(t, "pay", payment), list}); mistakes != nil {
		t.Errorf("with a read-only one: %q", mistakes)
	}
}
