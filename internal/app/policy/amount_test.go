package policy_test

import (
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/policy"
)

func TestAmounts(t *testing.T) {
	call, input := payCall(t, payment, `{"amount":0.1,"count":3,"note":"12.50","tags":["a"],"meta":{"n":"x"}}`)
	// outcome is the amount as a fraction, or the first complaint.
	outcome := func(source string) string {
		amount, err := policy.CompileAmount(source)
		if err != nil {
			return "at load: " + err.Error()
		}
		if mistakes := amount.Check([]policy.Tool{{Name: "pay", Shape: input.Shape()}}); mistakes != nil {
			return "at load: " + mistakes[0]
		}
		value, err := amount.Eval(call, input.Shape())
		if err != nil {
			return "in a call: " + err.Error()
		}
		return value.String()
	}
	const noNumber = "at load: it must be a number"
	for source, want := range map[string]string{
		`1`:                                  "1/1",
		`args.amount * args.count`:           "3/10",
		`args.count / 9`:                     "1/3",
		`double(args.note)`:                  "25/2",
		`size(args.note + args.note)`:        "10/1",
		`has(args.amount) ? args.amount : 0`: "1/10",
		`args.meta.n`:                        "in a call: the result is of type string",
		`args.amount > 1`:                    noNumber,
		`"5"`:                                noNumber,
		`args`:                               noNumber,
		`args.lines.map(l, l.price)`:         noNumber,
		`args.amount + " USD"`:               noNumber,
		`read_only ? args.amount : caller`:   noNumber,
		`args.note`:                          "at load: args.note is of type string in pay",
		`args.amount * args.note`:            "at load: args.note is of type string in pay",
		`args.amount + args.tags`:            "at load: args.tags is of type array in pay",
		`args.amout`:                         "at load: args.amout is not an argument",
		`-1`:                                 "at load: the sum is negative",
	} {
		if got := outcome(source); !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %s, want %s", source, got, want)
		}
	}
}
