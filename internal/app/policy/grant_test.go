package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/policy"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// payCall returns a call of a tool with the given properties, and that tool's schema.
func payCall(t *testing.T, properties, arguments string) (registry.Call, *schema.Schema) {
	t.Helper()
	input, err := schema.Compile([]byte(`{"type":"object","properties":{` + properties + `}}`))
	if err != nil {
		t.Fatal(err)
	}
	prepared, err := input.Prepare([]byte(arguments))
	if err != nil {
		t.Fatal(err)
	}
	return registry.Call{Tool: "pay", Caller: "bot", Arguments: prepared}, input
}

func TestAGrantsConditionIsReadLikeARules(t *testing.T) {
	call, input := payCall(t, payment, `{"amount":0.3,"note":"src/../a","tags":[`+strings.Repeat(`"a",`, 300)+`"a"]}`)
	for condition, want := range map[string]string{
		`args.amount <= 0.1 + 0.2`:                       "true",
		`tool == "pay" && caller == "bot" && !read_only`: "true",
		`args.note.under("src")`:                         "false",
		`args.amout < 5`:                                 `args.amout is not an argument of pay; did you mean "amount"`,
		`!has(args.cuont)`:                               `did you mean "count"?`,
		`args.amount != "5"`:                             "never equals a string",
		`amount < 5`:                                     "an argument is args.amount",
		`args.amount`:                                    "not true or false",
		`args.count < 5`:                                 "cannot compare",

		`args.tags.all(a, args.tags.all(b, args.tags.all(c, true)))`: "operation",
	} {
		holds, err := policy.Evaluate(condition, call, input)
		if got := fmt.Sprint(holds, err); !strings.Contains(got, want) || holds && err != nil {
			t.Errorf("%s gives %s, want %s", condition, got, want)
		}
	}
}

func TestACachedConditionIsCheckedAgainstEachSchema(t *testing.T) {
	const condition = "!has(args.note)"
	call, input := payCall(t, payment, `{}`)
	if holds, err := policy.Evaluate(condition, call, input); !holds || err != nil {
		t.Fatal(holds, err)
	}
	call, input = payCall(t, `"memo": {"type":"string"}`, `{}`)
	if holds, err := policy.Evaluate(condition, call, input); holds || err == nil {
		t.Fatal(holds, err)
	}
}
