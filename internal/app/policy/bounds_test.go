package policy_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/policy"
	"github.com/mcptools/mcp-tools/registry"
)

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAConditionPaysOnlyForWhatItReads(t *testing.T) {
	args := `{"count":1,"lines":[` + strings.Repeat(`{"price":1},`, 100_000) + `{}]}`
	evaluate := evaluator(t, `args.count == 1 && size(args.lines) > 5 && args.lines[7].price == 1`, args)
	var got string
	if allocated := allocatedBy(func() { got = evaluate() }); got != "true" || allocated > 100_000 {
		t.Errorf("got %s after allocating %d bytes", got, allocated)
	}
}

// Unbounded, each of these takes hours, or more memory than a machine has.
func TestCostlyConditionsFail(t *testing.T) {
	long := strings.Repeat("a", 1_500_000)
	tags := strings.Repeat(`"a",`, 50_000) + `"a"`
	args := `{"note":"` + long + long[:500_000] + `","size":"` + long + `b","tags":[` + tags + `]}`
	for _, source := range []string{
		`args.note.matches("[a-z]{1,1000}[a-y]{1,1000}[a-x]{1,1000}@")`,
		`!matches(args.note, args.size)`,
		`args.note.indexOf(args.size) < 0`,
		`args.note.lastIndexOf("b" + args.size) < 0`,
		`args.note.replace("a", args.size) == ""`,
		`args.note.split("")[0] == "b"`,
		`args.tags.join(args.note) == ""`,
		`args.tags.map(t, args.note).join() == ""`,
		`"%s".format([args.tags.map(t, {"k": args.note})]) == ""`,
		`size(args.tags.map(t, args.note + t)) == 0`,
		`args.tags.all(a, args.tags.all(b, a == b))`,
		`args.tags.exists(a, (a + "x") in args.tags)`,
	} {
		evaluate := evaluator(t, source, args)
		var got string
		if allocated := allocatedBy(func() { got = evaluate() }); got != "error" || allocated > 1<<30 {
			t.Errorf("%s: got %s after allocating %d MB", source, got, allocated>>20)
		}
	}
}

func TestAConditionObeysItsCallsDeadline(t *testing.T) {
	condition, err := policy.Compile(`args.tags.all(tag, tag == "a")`)
	if err != nil {
		t.Fatal(err)
	}
	var call registry.Call
	call.Arguments.Values = map[string]any{"tags": slices.Repeat([]any{"a"}, 20_000)}
	shape := tool(t, "pay", payment).Shape
	if holds, err := condition.Eval(call, shape); !holds || err != nil {
		t.Fatalf("with time to spare: %t, %v", holds, err)
	}
	call.CheckBy = time.Now()
	if _, err := condition.Eval(call, shape); err == nil {
		t.Error("the condition was evaluated past the call's deadline")
	}
}
