package executor_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/store"
)

func amountOf(call registry.Call) (*big.Rat, error) {
	var in struct{ Amount json.Number }
	err := json.Unmarshal(call.Arguments.JSON, &in)
	amount, _ := new(big.Rat).SetString(in.Amount.String())
	return amount, err
}

func above(limit int64) func(registry.Call) bool {
	return func(call registry.Call) bool {
		amount, _ := amountOf(call)
		return amount.Cmp(big.NewRat(limit, 1)) > 0
	}
}

func amount(n any) string { return fmt.Sprintf(`{"amount":%v}`, n) }

func approvalBy(name string, groups ...string) approval.Decision {
	return approval.Decision{Approved: true, DecidedBy: name, Groups: groups}
}

func editing(d approval.Decision, arguments string) approval.Decision {
	d.EditedArguments = json.RawMessage(arguments)
	return d
}

var (
	cfo        = approvalBy("cfo", "finance")
	controller = approvalBy("controller", "finance")
	desk       = approvalBy("desk")
	finance    = executor.Approvers{Reviewers: []string{"finance"}}
)

// financeScenario has finance approve payments above 100, and two of them those above 2,000.
func financeScenario(t *testing.T, name string, test func(*testing.T, *rig)) {
	scenario(t, name, func(t *testing.T, r *rig) {
		two := executor.Approvers{Reviewers: []string{"finance"}, Quorum: 2, Message: "Two people."}
		r.Port, r.AnswerWithin = &approval.Inbox{}, time.Second
		r.Confirms = []executor.Confirm{
			{Tools: []string{"pay"}, Name: "above 100", When: above(100), Approvers: finance},
			{Tools: []string{"pay"}, Name: "above 2000", When: above(2000), Approvers: two},
		}
		test(t, r)
	})
}

// vote decides through s, which applies its rules, and returns the request's state.
func (r *rig) vote(s server, id string, d approval.Decision) store.State {
	r.t.Helper()
	request, err := s.Review(r.t.Context(), id, d)
	check(r.t, err)
	return request.State
}

func (r *rig) voteFails(s server, id string, d approval.Decision, want error, saying ...string) {
	r.t.Helper()
	before, err := r.Store.Get(r.t.Context(), id)
	check(r.t, err)
	returned, err := s.Review(r.t.Context(), id, d)
	if !errors.Is(err, want) {
		r.t.Fatalf("got %v, want %v", err, want)
	}
	contains(r.t, err.Error(), saying...)
	after, err := r.Store.Get(r.t.Context(), id)
	check(r.t, err)
	equal(r.t, "events", after.Events, before.Events)
	equal(r.t, "events of the request returned", returned.Events, before.Events)
}

func timeline(request *store.Call) string {
	var steps []string
	for _, e := range request.Events {
		steps = append(steps, strings.TrimSpace(string(e.Kind)+" "+e.By))
	}
	return strings.Join(steps, ", ")
}

func TestOnlyTheRightPeopleDecide(t *testing.T) {
	financeScenario(t, "and a quorum is of distinct ones", func(t *testing.T, r *rig) {
		s := r.start()
		id := r.pending(s, pay(amount(4000)))
		claimed, renamed := cfo, approvalBy("chief", "finance")
		claimed.Unverified = true
		r.voteFails(s, id, desk, store.ErrNotAllowed, "finance")
		r.voteFails(s, id, approval.Decision{DecidedBy: "desk"}, store.ErrNotAllowed)
		r.voteFails(s, id, claimed, store.ErrNotAllowed)
		first := cfo
		first.Subject, renamed.Subject = "7", "7"
		equal(t, "state", r.vote(s, id, first), store.Pending)
		r.voteFails(s, id, cfo, store.ErrAlreadyVoted, "1 more from finance")
		r.voteFails(s, id, renamed, store.ErrAlreadyVoted)
		r.pending(s, pay(amount(4000)))
		r.ran()

		equal(t, "state", r.vote(s, id, controller), store.Approved)
		r.call(s, pay(amount(4000))).is(amount(4000))
		equal(t, "timeline", timeline(r.latest()), "asked local, voted cfo, voted controller, started, ended")
		equal(t, "reasons", r.latest().Reasons,
			[]approval.Reason{{Rule: "above 100"}, {Rule: "above 2000", Message: "Two people."}})
		outcomes, entries := r.log()
		equal(t, "log", outcomes, "voted approved ok")
		equal(t, "approved by", entries[2].ApprovedBy, []string{"cfo", "controller"})
	})
	financeScenario(t, "and one denial is enough", func(t *testing.T, r *rig) {
		s := r.start()
		id := r.pending(s, pay(amount(4000)))
		r.vote(s, id, cfo)
		denial := controller
		denial.Approved = false
		equal(t, "state", r.vote(s, id, denial), store.Denied)
		r.call(s, pay(amount(4000))).fails(executor.ApprovalDenied)
	})
	financeScenario(t, "under the rules that the request was made with", func(t *testing.T, r *rig) {
		s := r.start()
		id := r.pending(s, pay(amount(4000)))
		r.Confirms = r.Confirms[:1]
		r.reload(s)
		equal(t, "state", r.vote(s, id, cfo), store.Pending)
	})
	financeScenario(t, "and no program is asked in their place", func(t *testing.T, r *rig) {
		told := make(chan string, len(r.Confirms))
		program := func(context.Context, approval.Request) (approval.Decision, error) {
			t.Error("the program was asked")
			return cfo, nil
		}
		r.Port = &approval.Inbox{First: approval.Func(program)}
		for i, rule := range r.Confirms {
			r.Confirms[i].Notify = func(context.Context, approval.Request) { told <- rule.Name }
		}
		r.pending(r.start(), pay(amount(150)))
		equal(t, "told", <-told, "above 100")
		equal(t, "others told", len(told), 0)
	})
}

func TestAnEditNeedsWhatTheModelWouldHave(t *testing.T) {
	financeScenario(t, "at once, where the rules are known", func(t *testing.T, r *rig) {
		var told atomic.Bool
		r.Confirms[1].Notify = func(context.Context, approval.Request) { told.Store(true) }
		s := r.start()
		id := r.pending(s, pay(amount(150)))
		equal(t, "state", r.vote(s, id, editing(cfo, amount(4000))), store.Pending)
		stale := controller
		stale.SeenEdits = new(0)
		r.voteFails(s, id, stale, store.ErrEditedSince)

		// The second edit voids the first one's vote.
		equal(t, "state", r.vote(s, id, editing(controller, amount(3000))), store.Pending)
		equal(t, "state", r.vote(s, id, cfo), store.Approved)
		_, err := s.Call(t.Context(), pay(amount(150)))
		check(t, err)
		r.ran(amount(3000))
		synctest.Wait()
		equal(t, "told", told.Load(), true)
	})
	financeScenario(t, "or else before it starts", func(t *testing.T, r *rig) {
		s := r.start()
		id := r.pending(s, pay(amount(150)))
		r.review(id, editing(cfo, amount(4000)))
		equal(t, "request", r.pending(s, pay(amount(150))), id)
		r.ran()
		r.review(id, controller)
		_, err := s.Call(t.Context(), pay(amount(150)))
		check(t, err)
		r.ran(amount(4000))
		equal(t, "timeline", timeline(r.latest()),
			"asked local, edited cfo, voted cfo, asked local, voted controller, started, ended")
	})
	financeScenario(t, "even when a program made it, in a reviewer's name", func(t *testing.T, r *rig) {
		r.port(0, editing(cfo, amount(150)))
		r.pending(r.start(), pay(five))
		equal(t, "inbox", r.latest().Inbox, true)
		r.ran()
	})
	financeScenario(t, "and one that is blocked is refused", func(_ *testing.T, r *rig) {
		r.Guards = []executor.Guard{{Arguments: func(_ context.Context, call registry.Call) error {
			if above(9000)(call) {
				return executor.Block("Too much.")
			}
			return nil
		}}}
		s := r.start()
		id := r.pending(s, pay(amount(150)))
		r.voteFails(s, id, editing(cfo, amount(9001)), executor.GuardrailBlocked, "Too much.")
	})
}
