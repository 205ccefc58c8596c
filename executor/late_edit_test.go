package executor_test

import (
	"context"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
)

// startPaused returns a server that calls meanwhile once, between reading the arguments of a stored
// call and starting it.
func (r *rig) startPaused(meanwhile func()) server {
	options := r.Options
	defer func() { r.Options = options }()
	r.AnswerWithin = time.Minute
	happened := false
	r.Guards = []executor.Guard{{Arguments: func(context.Context, registry.Call) error {
		if !happened {
			happened = true
			meanwhile()
		}
		return nil
	}}}
	return r.start()
}

func TestAnEditJustBeforeTheStartIsWhatRuns(t *testing.T) {
	grantScenario(t, "while a grant is being tried", func(t *testing.T, r *rig) {
		r.Confirms[1].Quorum, r.Confirms[1].NoGrants = 1, true
		s := r.start()
		r.grant(s, approval.Allowance{})
		id := r.pending(s, pay(amount(4000)))

		paused := r.startPaused(func() { r.vote(s, id, editing(cfo, amount(150))) })
		_, err := paused.Call(t.Context(), resuming(id, pay(five)))
		check(t, err)
		r.ran(amount(101), amount(150))
	})
	financeScenario(t, "after another server has asked again", func(t *testing.T, r *rig) {
		s := r.start()
		id := r.pending(s, pay(amount(150)))
		r.review(id, editing(cfo, amount(9000)))

		paused := r.startPaused(func() {
			r.pending(s, resuming(id, pay(five)))
			r.vote(s, id, editing(controller, amount(3000)))
			r.vote(s, id, cfo)
		})
		_, err := paused.Call(t.Context(), resuming(id, pay(five)))
		check(t, err)
		r.ran(amount(3000))
	})
}

func TestReviewersSeeWhatAnEditWouldSpend(t *testing.T) {
	financeScenario(t, "where the rules are known", func(t *testing.T, r *rig) {
		r.Budgets = budget(3000, &executor.Approvers{Reviewers: []string{"legal"}})
		s := r.start()
		r.call(s, pay(amount(80))).is(amount(80))
		id := r.pending(s, pay(amount(150)))

		edited, err := s.Review(t.Context(), id, editing(cfo, amount(4000)))
		check(t, err)
		use := approval.BudgetUse{
			Name: "amount", Amount: "4000", Spent: "80", Max: "3000", PerSeconds: time.Hour.Seconds(), Over: true,
		}
		equal(t, "budgets", edited.Budgets, []approval.BudgetUse{use})
		equal(t, "legal may decide", edited.MayDecide(approvalBy("legal").Reviewer()), true)
	})
	financeScenario(t, "and never the amount that it replaced", func(t *testing.T, r *rig) {
		r.Budgets = budget(5000, nil)
		r.review(r.pending(r.start(), pay(amount(4000))), editing(cfo, amount(3000)))
		equal(t, "budgets", r.latest().Budgets, nil)
	})
}
