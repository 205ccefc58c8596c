package ledger_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/ledger"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

func approvedCallRunsOnce(t *testing.T, s *site) {
	c := s.in(ledger.Approved, "k")
	starts := s.race(12, func(_ int, w *ledger.Worker) bool {
		_, err := w.Start(ctx, c.ID, ledger.Start{})
		if err != nil {
			isA[*ledger.StateError](t, err)
		}
		return err == nil
	})
	equal(t, "starts", starts, 1)

	outcome := ledger.Outcome{Kind: ledger.OK, Result: registry.Result{
		JSON:  json.RawMessage(`{"n":12345678901234567890.10,"tag":"<b>"}`),
		Media: []registry.Media{{MIMEType: "image/png", Data: []byte{0, 255}}},
	}}
	check(t, s.w.Finish(ctx, c, outcome))
	done := s.want(c.ID, ledger.Done)
	equal(t, "outcome", *done.Outcome, outcome)
	times := []time.Time{done.CreatedAt, done.DecidedAt, done.StartedAt, done.FinishedAt, done.ExpiresAt}
	if !slices.IsSortedFunc(times, time.Time.Compare) || times[0].IsZero() {
		t.Errorf("times out of order: %v", times)
	}
}

func stepsOutOfTurnAreRefused(t *testing.T, s *site) {
	steps := []struct {
		name string
		from []ledger.State
		to   ledger.State
		take func(*ledger.Call) error
	}{
		{"approve", []ledger.State{ledger.Pending}, ledger.Approved, func(c *ledger.Call) error { return errorOf(s.Review(ctx, c.ID, yes)) }},
		{"deny", []ledger.State{ledger.Pending}, ledger.Denied, func(c *ledger.Call) error { return s.w.Decide(ctx, c.ID, no) }},
		{"ask", []ledger.State{ledger.Pending}, ledger.Pending, func(c *ledger.Call) error { return errorOf(s.w.Ask(ctx, c.ID)) }},
		{"start", []ledger.State{ledger.Approved}, ledger.Running, func(c *ledger.Call) error { return errorOf(s.w.Start(ctx, c.ID, ledger.Start{})) }},
		{"finish", []ledger.State{ledger.Running}, ledger.Done, func(c *ledger.Call) error { return s.w.Finish(ctx, c, paid) }},
		{"revoke", []ledger.State{ledger.Pending, ledger.Approved}, ledger.Revoked, func(c *ledger.Call) error { return errorOf(s.Revoke(ctx, c.ID, "ops")) }},
		{"refuse", []ledger.State{ledger.Approved}, ledger.Denied, func(c *ledger.Call) error {
			return s.w.Refuse(ctx, c.ID, ledger.Approved, ledger.Outcome{Kind: "guardrail-blocked"})
		}},
	}
	for _, step := range steps {
		for _, state := range []ledger.State{ledger.Pending, ledger.Approved, ledger.Running, ledger.Done, ledger.Denied, ledger.Revoked} {
			c := s.in(state, step.name+string(state))
			err := step.take(c)
			if slices.Contains(step.from, state) {
				check(t, err)
				s.want(c.ID, step.to)
				continue
			}
			if late := as[*ledger.StateError](t, err); late == nil || late.Call.State != state {
				t.Fatalf("%s a call that is %s: %v", step.name, state, err)
			}
			s.want(c.ID, state)
		}
	}
	is(t, errorOf(s.Review(ctx, "missing", yes)), ledger.ErrNotFound)
}

func firstDecisionWins(t *testing.T, s *site) {
	c := s.in(ledger.Pending, "k")
	var winner approval.Decision
	wins := s.race(12, func(i int, w *ledger.Worker) bool {
		d := approval.Decision{Approved: i%2 == 0, DecidedBy: fmt.Sprint("reviewer ", i)}
		if err := w.Decide(ctx, c.ID, d); err != nil {
			isA[*ledger.StateError](t, err)
			return false
		}
		winner = d
		return true
	})
	equal(t, "decisions", wins, 1)
	equal(t, "decision", *must(s.Get(ctx, c.ID)).Decision, winner)
	equal(t, "log entries", len(must(s.Log(ctx, ledger.LogFilter{}))), 1)
	if err := errorOf(s.Review(ctx, c.ID, yes)); err == nil || !strings.HasSuffix(err.Error(), " by "+winner.DecidedBy) {
		t.Errorf("a late decision got %v, want the winner's name", err)
	}
}

func editsAreChecked(t *testing.T, s *site) {
	edit := func(id, arguments string) (*ledger.Call, error) {
		return s.Review(ctx, id, approval.Decision{Approved: true, EditedArguments: json.RawMessage(arguments)})
	}
	c := s.in(ledger.Pending, "k")
	for _, bad := range []string{`{}`, `{"amount":"many"}`, `{"amount":1,"extra":1}`, `{"amount":1,"amount":2}`, `[1]`, `{"amount":`} {
		isA[*schema.ArgumentsError](t, errorOf(edit(c.ID, bad)))
		s.want(c.ID, ledger.Pending)
	}
	for given, stored := range map[string]string{
		`{ "amount": "7.50" }`: `{"amount":7.50}`,
		`{ "amount": 5 }`:      "", // The same arguments are no edit.
		`null`:                 "",
	} {
		id := must(edit(s.in(ledger.Pending, given).ID, given)).ID
		c := s.want(id, ledger.Approved)
		equal(t, "edit", string(c.Decision.EditedArguments), stored)
		equal(t, "arguments", string(c.Arguments), `{"amount":5}`)
	}
	denied := must(s.Review(ctx, c.ID, approval.Decision{EditedArguments: json.RawMessage(`{`)}))
	equal(t, "a denial edits", denied.Edited(), false)
}

func onlyTheInboxIsReviewed(t *testing.T, s *site) {
	p := proposal("k")
	p.Inbox = false
	c := s.open(p)
	is(t, errorOf(s.Review(ctx, c.ID, yes)), ledger.ErrNotInbox)
	must(s.Revoke(ctx, c.ID, "ops"))
	equal(t, "revoker", s.want(c.ID, ledger.Revoked).RevokedBy, "ops")
}

func identicalCallsJoin(t *testing.T, s *site) {
	opened := s.race(12, func(_ int, w *ledger.Worker) bool {
		p := proposal("k")
		return must(w.Open(ctx, p, nil)).ID == p.ID
	})
	equal(t, "requests opened", opened, 1)
	equal(t, "requests stored", len(must(s.List(ctx, ledger.Filter{All: true}))), 1)
}

func outcomeIsKeptUntilDelivered(t *testing.T, s *site) {
	done := s.in(ledger.Done, "k")
	check(t, s.w.Handover(ctx, done.ID, ""))
	isA[*ledger.UndecidedError](t, errorOf(s.w.Open(ctx, proposal("k"), nil)))
	check(t, s.w.Delivered(ctx, done.ID, false))
	kept := s.open(proposal("k"))
	equal(t, "id", kept.ID, done.ID)
	equal(t, "leased after a handover", kept.Leased(), false)

	check(t, s.w.Delivered(ctx, done.ID, true))
	previous := &approval.Previous{ID: done.ID, Outcome: ledger.OK, Time: done.StartedAt}
	equal(t, "previous", s.in(ledger.Revoked, "k").Previous, previous)
	equal(t, "previous, past a call that never started", s.in(ledger.Pending, "k").Previous, previous)
}

func openRequestsAreCapped(t *testing.T, s *site) {
	opened := s.race(ledger.MaxOpenRequests+10, func(i int, w *ledger.Worker) bool {
		return errorOf(w.Open(ctx, proposal(fmt.Sprint(i)), nil)) == nil
	})
	equal(t, "requests opened", opened, ledger.MaxOpenRequests)
	is(t, errorOf(s.w.Open(ctx, proposal("more"), nil)), ledger.ErrTooManyOpen)

	other := proposal("other")
	other.Caller = "other"
	s.open(other)
	oldest := must(s.List(ctx, ledger.Filter{}))[ledger.MaxOpenRequests]
	must(s.Review(ctx, oldest.ID, no))
	s.open(proposal("more"))
}

func listAndGet(t *testing.T, s *site) {
	open := func(id, name string, keep time.Duration) {
		p := proposal(id)
		p.ID, p.Identity.Name, p.Keep = id, name, keep
		s.open(p)
	}
	open("ab1", "billing", time.Hour)
	open("ab2", "billing", time.Hour)
	open("c", "billing", time.Hour)
	open("d", "shipping", time.Hour)
	open("expired", "billing", -time.Second)
	must(s.Review(ctx, "ab2", yes))
	must(s.Review(ctx, "c", no))
	must(s.w.Adopt(ctx, slow("unreviewed"), 0, ledger.WillResume))

	for filter, want := range map[ledger.Filter]string{
		{}:                    "d ab2 ab1",
		{Limit: 2}:            "d ab2",
		{Name: "billing"}:     "ab2 ab1",
		{All: true}:           "expired d c ab2 ab1",
		{All: true, Limit: 2}: "expired d",
	} {
		var ids []string
		for _, c := range must(s.List(ctx, filter)) {
			ids = append(ids, c.ID)
		}
		equal(t, fmt.Sprintf("List(%+v)", filter), strings.Join(ids, " "), want)
	}
	equal(t, "counts", must(s.Count(ctx, "billing")), map[ledger.State]int{ledger.Pending: 1, ledger.Approved: 1, ledger.Running: 0})

	equal(t, "id", must(s.Get(ctx, "ex")).ID, "expired")
	is(t, errorOf(s.Get(ctx, "ab")), ledger.ErrAmbiguous)
	for _, prefix := range []string{"", "z", "%", "a_1", "AB1", "ab1x", "\x00", "\xff"} {
		is(t, errorOf(s.Get(ctx, prefix)), ledger.ErrNotFound)
	}
	is(t, errorOf(s.Review(ctx, "ex", yes)), ledger.ErrNotFound)
}

func resumeIsForItsCaller(t *testing.T, s *site) {
	c := s.in(ledger.Revoked, "k")
	equal(t, "state", must(s.w.Resume(ctx, c.ID, proposal(""))).State, ledger.Revoked)
	for _, differ := range []func(*ledger.Proposal){
		func(p *ledger.Proposal) { p.Caller = "other" },
		func(p *ledger.Proposal) { p.Tool = "other" },
		func(p *ledger.Proposal) { p.Identity.Name = "other" },
		func(p *ledger.Proposal) { p.Identity.Run = p.RunID },
	} {
		p := proposal("")
		differ(&p)
		is(t, errorOf(s.w.Resume(ctx, c.ID, p)), ledger.ErrNotFound)
	}
	is(t, errorOf(s.w.Resume(ctx, "\x00", proposal(""))), ledger.ErrNotFound)
}

func slowCallsAreAdopted(t *testing.T, s *site) {
	is(t, errorOf(s.w.Join(ctx, slow("k"))), ledger.ErrNotFound)
	older := must(s.w.Adopt(ctx, slow("k"), 8*time.Second, ledger.WillResume))
	newer := must(s.w.Adopt(ctx, slow("k"), 8*time.Second, ledger.WillResume))
	join := func() string { return must(s.w.Join(ctx, slow("k"))).ID }
	cancel := func() { check(t, s.w.Leave(ctx, older.ID, "", ledger.Cancels)) }

	equal(t, "found", []string{join(), join()}, []string{older.ID, older.ID})
	cancel()
	equal(t, "found while one caller is left", join(), older.ID)
	cancel()
	cancel()
	equal(t, "found after the last gave up", join(), newer.ID)
	equal(t, "log", s.outcomes(ledger.LogFilter{}), ledger.Cancelled)
}

// openAs makes a call as an invocation that will resume, and asks again while the store is undecided.
func openAs(w *ledger.Worker, invocation string) *ledger.Call {
	p := proposal("k")
	p.Invocation = invocation
	for {
		c, err := w.Open(ctx, p, nil)
		if _, undecided := errors.AsType[*ledger.UndecidedError](err); !undecided {
			must(c, err)
			must(c, w.Leave(ctx, c.ID, invocation, ledger.WillResume))
			return c
		}
		runtime.Gosched()
	}
}

func racingInvocationsEachGetARequest(t *testing.T, s *site) {
	s.race(6, func(i int, w *ledger.Worker) bool { return openAs(w, fmt.Sprint(i)) != nil })
	requests := must(s.List(ctx, ledger.Filter{}))
	equal(t, "requests", len(requests), 6)
	for _, c := range requests {
		equal(t, "twins", len(c.Twins), 5)
		equal(t, "its own twin", slices.Contains(c.Twins, c.ID), false)
	}
}

func oneInvocationTakesOver(t *testing.T, s *site) {
	left := s.in(ledger.Approved, "k")
	takers := s.race(6, func(i int, w *ledger.Worker) bool { return openAs(w, fmt.Sprint(i)).ID == left.ID })
	equal(t, "invocations that took the approval over", takers, 1)
	isA[*ledger.StateError](t, errorOf(s.w.Start(ctx, left.ID, ledger.Start{})))
	is(t, errorOf(s.w.Resume(ctx, left.ID, proposal(""))), ledger.ErrTakenOver)
}

func anUnlaunchedStartIsUndone(t *testing.T, s *site) {
	c, once := s.in(ledger.Approved, "k"), meter("run", 1, 0)
	must(s.w.Start(ctx, c.ID, ledger.Start{ID: "lost", Meters: once}))
	check(t, s.w.UndoStart(ctx, c.ID, "lost"))
	equal(t, "started", s.want(c.ID, ledger.Approved).StartedAt.IsZero(), true)

	// The call is not counted a second time, and the first attempt cannot undo the second.
	must(s.w.Start(ctx, c.ID, ledger.Start{ID: "launched", Meters: once}))
	check(t, s.w.UndoStart(ctx, c.ID, "lost"))
	s.want(c.ID, ledger.Running)
}

func watchHearsOthers(t *testing.T, s *site) {
	a, b := s.w.Watch(s.in(ledger.Pending, "a"), ledger.Observer), s.w.Watch(s.in(ledger.Pending, "b"), ledger.Observer)
	defer a.Stop()
	defer b.Stop()
	must(s.Review(ctx, s.open(proposal("a")).ID, yes))
	equal(t, "state", (<-a.C).State, ledger.Approved)
	select {
	case c := <-b.C:
		t.Errorf("an unchanged call was published as %s", c.State)
	default:
	}
}

func expiredRequestsCannotRun(t *testing.T, s *site) {
	p := proposal("k")
	p.Keep = 50 * time.Millisecond
	watch := s.w.Watch(s.open(p), ledger.Observer)
	defer watch.Stop()
	equal(t, "state", (<-watch.C).State, ledger.Expired)
	isA[*ledger.StateError](t, errorOf(s.Review(ctx, p.ID, yes)))
	if s.open(proposal("k")).ID == p.ID {
		t.Error("a call joined an expired request")
	}
}

func hostileTextSurvives(t *testing.T, s *site) {
	long := ""
	for len(long) < 20_000 { // Too long for an index, even compressed.
		long += proposal("").ID
	}
	for i, text := range []string{"a\x00b", `'); DROP TABLE mcp_tools_calls; --`, "$1 %s ? \\ \u2028 \x1b[2J 𝄞"} {
		p := proposal(fmt.Sprint(i))
		p.Identity.Name, p.Caller, p.RunID = text, text, text+long
		p.Arguments = must(json.Marshal(map[string]string{"note": text}))
		meters := []ledger.Meter{{Name: p.RunID, Quotas: []ledger.Quota{{Name: text, Max: 1}}}}
		must(s.w.Open(ctx, p, meters))
		must(s.Review(ctx, p.ID, approval.Decision{Approved: true, Reason: text, DecidedBy: text}))
		check(t, s.w.Finish(ctx, must(s.w.Start(ctx, p.ID, ledger.Start{Meters: meters})), ledger.Outcome{Kind: ledger.OK, Result: registry.Text(text)}))
		isA[*ledger.QuotaError](t, s.w.Take(ctx, meters))

		c := must(s.List(ctx, ledger.Filter{Name: text, All: true}))[0]
		equal(t, "texts", []string{c.Name, c.Caller, c.Decision.Reason, c.Outcome.Result.Text}, slices.Repeat([]string{text}, 4))
		equal(t, "arguments", c.Arguments, p.Arguments)
		equal(t, "log", s.outcomes(ledger.LogFilter{Caller: text, RunID: p.RunID}), "approved ok")
	}
	invalid := proposal("invalid")
	invalid.RunID = "a\xffb"
	s.open(invalid)
	equal(t, "run id", must(s.Review(ctx, invalid.ID, no)).RunID, "a\uFFFDb")
}
