package executor_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
)

func TestCache(t *testing.T) {
	cached := func(name string, test func(*testing.T, *rig)) {
		scenario(t, name, func(t *testing.T, r *rig) {
			r.Spec.ReadOnly, r.Spec.Cache = true, 5*time.Minute
			test(t, r)
		})
	}

	cached("answers the same arguments until its time is up", func(_ *testing.T, r *rig) {
		s := r.start()
		const first = `{"amount":5,"to":"acme"}`
		r.call(s, pay(first)).is(first)
		time.Sleep(5*time.Minute - time.Second)
		r.call(s, pay(`{"to": "acme", "amount": 5}`)).is(first)
		r.call(s, pay(five)).is(five)
		r.ran(first, five)
		time.Sleep(time.Second)
		r.call(s, pay(first)).is(first)
		r.ran(first, five, first)
	})

	cached("is kept for each caller", func(_ *testing.T, r *rig) {
		s := r.start()
		for _, caller := range []string{"ann", "bob", "ann", "bob"} {
			r.call(s, by(caller, "", pay(five))).is(five)
		}
		r.ran(five, five)
	})

	cached("is kept for each explicit run", func(_ *testing.T, r *rig) {
		s := r.start()
		for _, run := range []string{"one", "two", "one"} {
			r.call(s, by("ann", run, pay(five))).is(five)
		}
		r.ran(five, five)
	})

	cached("holds the redacted result, in bytes of its own", func(_ *testing.T, r *rig) {
		r.Guards = []executor.Guard{hiding("acme")}
		s := r.start()
		for range 3 {
			answer := r.call(s, pay(`{"amount":5,"to":"acme"}`)).is(`{"amount":5,"to":"***"}`)
			clear(answer.result.JSON)
		}
		r.ran(`{"amount":5,"to":"acme"}`)
	})

	cached("holds no error", func(_ *testing.T, r *rig) {
		r.returns(registry.Result{}, registry.Errorf("Not now."))
		s := r.start()
		r.call(s, pay(five)).fails(executor.ToolError)
		r.call(s, pay(five)).fails(executor.ToolError)
		r.ran(five, five)
	})

	cached("comes after guards and limits, and is logged", func(t *testing.T, r *rig) {
		var refusal error
		r.Guards = []executor.Guard{{Arguments: func(context.Context, registry.Call) error { return refusal }}}
		r.Limits = []executor.Limit{{MaxCalls: 2}}
		s := r.start()
		r.call(s, pay(five)).is(five)
		r.call(s, pay(five)).is(five)
		r.call(s, pay(five)).fails(executor.RunLimitExceeded)
		refusal = executor.Block("Closed.")
		r.call(s, pay(five)).fails(executor.GuardrailBlocked)
		r.ran(five)
		outcomes, _ := r.log()
		equal(t, "log", outcomes, "ok ok run-limit-exceeded guardrail-blocked")
	})

	cached("ends with a reload", func(t *testing.T, r *rig) {
		s := r.start()
		r.call(s, pay(five)).is(five)
		r.Guards = []executor.Guard{hiding("amount")}
		_, err := s.Reload(r.tools(), r.Options)
		check(t, err)
		r.call(s, pay(five)).is(`{"***":5}`)
	})

	cached("drops what was used longest ago", func(t *testing.T, r *rig) {
		r.returns(registry.Text(strings.Repeat("x", 15<<20)), nil)
		s := r.start()
		for _, amount := range []int{1, 2, 3, 4, 1, 5, 1, 2} {
			r.call(s, pay(fmt.Sprintf(`{"amount":%d}`, amount)))
		}
		equal(t, "runs", strings.Join(r.effects, ""),
			`{"amount":1}{"amount":2}{"amount":3}{"amount":4}{"amount":5}{"amount":2}`)
	})

	cached("is refused for a tool that writes or may ask", func(t *testing.T, r *rig) {
		writes, asks := r.Spec, r.Spec
		writes.ReadOnly, asks.Confirm = false, registry.Always
		contains(t, fmt.Sprint(registry.New().Add(writes)), "only a read-only tool can be cached")
		contains(t, fmt.Sprint(registry.New().Add(asks)), "may need approval")
		for _, opts := range []executor.Options{
			{Confirms: []executor.Confirm{{Tools: []string{"pa*"}, When: registry.Always}}},
			{Budgets: []executor.Budget{{Over: &executor.Approvers{}}}},
		} {
			_, err := executor.New(r.tools(), opts)
			contains(t, fmt.Sprint(err), "pay may need approval, so it cannot be cached")
		}
	})
}

func hiding(word string) executor.Guard {
	return executor.Guard{Redact: func(_, text string) string { return strings.ReplaceAll(text, word, "***") }}
}
