package executor_test

import (
	"fmt"
	"math/big"
	"slices"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/store"
)

func budget(most int64, over *executor.Approvers) []executor.Budget {
	return []executor.Budget{{
		Tools: []string{"pay"}, Name: "amount", Amount: amountOf, Max: big.NewRat(most, 1), Per: time.Hour, Over: over,
	}}
}

func TestABudget(t *testing.T) {
	scenario(t, "sums exactly, over a window that slides, across runs", func(_ *testing.T, r *rig) {
		r.Budgets = budget(1, nil)
		s := r.start()
		for i := range 10 {
			req := pay(amount("0.1"))
			req.RunID = fmt.Sprint(i)
			r.call(s, req).is(amount("0.1"))
			time.Sleep(time.Minute)
		}
		r.call(s, pay(amount("1e-30"))).fails(executor.RunLimitExceeded, "is 1 in 1h0m0s, of which 1 is spent")
		time.Sleep(50*time.Minute - time.Microsecond)
		r.call(s, pay(amount("0.1"))).fails(executor.RunLimitExceeded)
		time.Sleep(time.Microsecond)
		r.call(s, pay(amount("0.2"))).fails(executor.RunLimitExceeded, "0.9 is spent")
		r.call(s, pay(amount("0.1"))).is(amount("0.1"))
	})
	scenario(t, "is not refilled by a negative amount, or by a failure", func(_ *testing.T, r *rig) {
		r.Budgets = budget(5, nil)
		r.returns(registry.Result{}, errDisk)
		s := r.start()
		r.call(s, pay(amount(-5))).fails(executor.RunLimitExceeded, "negative")
		r.call(s, pay(five)).fails(executor.ToolFailed)
		r.call(s, pay(five)).fails(executor.RunLimitExceeded)
	})
	for _, shared := range []bool{false, true} {
		scenario(t, fmt.Sprint("is shared: ", shared), func(t *testing.T, r *rig) {
			r.Budgets = budget(5, nil)
			r.Budgets[0].Shared = shared
			s, other := r.start(), pay(five)
			other.Caller = "other"
			r.call(s, pay(five)).is(five)
			equal(t, "refused", r.call(s, other).err != nil, shared)
		})
	}
	financeScenario(t, "asks when it is passed, and counts what was approved once", func(t *testing.T, r *rig) {
		r.Budgets = slices.Concat(budget(100, &finance), budget(200, nil))
		s := r.start()
		r.call(s, pay(amount(80))).is(amount(80))
		id := r.pending(s, pay(amount(70)))
		equal(t, "shown", r.latest().Budgets[0],
			approval.BudgetUse{Name: "amount", Amount: "70", Spent: "80", Max: "100", PerSeconds: 3600, Over: true})
		r.voteFails(s, id, desk, store.ErrNotAllowed)
		r.voteFails(s, id, allowing(cfo, approval.Allowance{}), store.ErrBadGrant, "over the budget")
		r.vote(s, id, cfo)
		r.call(s, pay(amount(70))).is(amount(70))
		r.call(s, pay(amount(51))).fails(executor.RunLimitExceeded, "150 is spent")
	})
	inboxScenario(t, "asks again when it was passed after the approval", func(t *testing.T, r *rig) {
		r.Budgets = budget(100, &executor.Approvers{})
		s := r.start()
		first, second := r.pending(s, pay(amount(80))), r.pending(s, pay(amount(70)))
		r.review(first, yes)
		r.review(second, yes)
		r.call(s, pay(amount(80)))
		equal(t, "request", r.pending(s, pay(amount(70))), second)
		equal(t, "shown", fmt.Sprint(r.latest().Budgets[0].Spent, r.latest().Votes), "80[]")
		r.review(second, yes)
		r.call(s, pay(amount(70)))
		r.ran(amount(80), amount(70))
	})
	inboxScenario(t, "refuses an edit past it, and leaves the call free", func(t *testing.T, r *rig) {
		r.Budgets = budget(100, nil)
		s := r.start()
		id := r.pending(s, pay(five))
		r.voteFails(s, id, editing(desk, amount(101)), executor.RunLimitExceeded)
		r.review(id, editing(desk, amount(101))) // The store itself knows no budget.
		r.call(s, pay(five)).fails(executor.RunLimitExceeded)
		equal(t, "asked anew", r.pending(s, pay(five)) != id, true)
		r.ran()
	})
	financeScenario(t, "lets a retry find its request once there is room again", func(t *testing.T, r *rig) {
		r.Budgets = budget(100, &finance)
		s := r.start()
		r.call(s, pay(amount(80))).is(amount(80))
		id := r.pending(s, pay(amount(70)))
		time.Sleep(time.Hour)
		equal(t, "request", r.pending(s, pay(amount(70))), id)
	})
	inboxScenario(t, "takes the amount that runs, when it starts", func(t *testing.T, r *rig) {
		r.Budgets = budget(100, &finance)
		s := r.start()
		id := r.pending(s, pay(five))
		r.vote(s, id, editing(desk, amount(101)))
		equal(t, "request", r.pending(s, pay(five)), id)
		r.vote(s, id, cfo)
		_, err := s.Call(t.Context(), pay(five))
		check(t, err)
		r.pending(s, pay(amount(1)))
		equal(t, "spent", r.latest().Budgets[0].Spent, "101")
	})
}
