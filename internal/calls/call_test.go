package calls_test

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
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/store"
)

func approvedCallRunsOnce(t *testing.T, s *site) {
	c := s.in(calls.Approved, "k")
	starts := s.race(12, func(_ int, w *calls.Worker) bool {
		_, err := w.Start(ctx, c.ID, calls.Start{})
		if err != nil {
			isA[*calls.StateError](t, err)
		}
		return err == nil
	})
	equal(t, "starts", starts, 1)

	outcome := calls.Outcome{Kind: calls.OK, Result: registry.Result{
		JSON:  json.RawMessage(`{"n":12345678901234567890.10,"tag":"<b>"}`),
		Media: []registry.Media{{MIMEType: "image/png", Data: []byte{0, 255}}},
	}}
	check(t, s.w.Finish(ctx, c, outcome))
	done := s.want(c.ID, calls.Done)
	equal(t, "outcome", *done.Outcome, outcome)
	times := []time.Time{done.CreatedAt, done.DecidedAt, done.StartedAt, done.FinishedAt, done.ExpiresAt}
	if !slices.IsSortedFunc(times, time.Time.Compare) || times[0].IsZero() {
		t.Errorf("times out of order: %v", times)
	}
}

func stepsOutOfTurnAreRefused(t *testing.T, s *site) {
	steps := []struct {
		name string
		from []calls.State
		to   calls.State
		take func(*calls.Call) error
	}{
		{"approve", []calls.State{calls.Pending}, calls.Approved,
			func(c *calls.Call) error { return errorOf(s.review(ctx, c.ID, yes)) }},
		{"deny", []calls.State{calls.Pending}, calls.Denied,
			func(c *calls.Call) error { return errorOf(s.review(ctx, c.ID, no)) }},
		{"defer", []calls.State{calls.Pending}, calls.Pending,
			func(c *calls.Call) error { return s.w.Defer(ctx, c.ID) }},
		{"start", []calls.State{calls.Approved}, calls.Running,
			func(c *calls.Call) error { return errorOf(s.w.Start(ctx, c.ID, calls.Start{})) }},
		{"finish", []calls.State{calls.Running}, calls.Done,
			func(c *calls.Call) error { return s.w.Finish(ctx, c, paid) }},
		{"revoke", []calls.State{calls.Pending, calls.Approved}, calls.Revoked,
			func(c *calls.Call) error { return errorOf(s.Revoke(ctx, c.ID, "ops")) }},
		{"refuse", []calls.State{calls.Approved}, calls.Denied, func(c *calls.Call) error {
			return errorOf(s.w.Refuse(ctx, c.ID, calls.Approved, calls.Outcome{Kind: "guardrail-blocked"}))
		}},
	}
	for _, step := range steps {
		for _, state := range []calls.State{calls.Pending, calls.Approved, calls.Running, calls.Done, calls.Denied,
			calls.Revoked} {
			c := s.in(state, step.name+string(state))
			err := step.take(c)
			if slices.Contains(step.from, state) {
				check(t, err)
				s.want(c.ID, step.to)
				continue
			}
			if late := as[*calls.StateError](t, err); late == nil || late.Call.State != state {
				t.Fatalf("%s a call that is %s: %v", step.name, state, err)
			}
			s.want(c.ID, state)
		}
	}
	is(t, errorOf(s.review(ctx, "missing", yes)), calls.ErrNotFound)
}

func aDeferredRequestIsNotAskedAgain(t *testing.T, s *site) {
	c := s.open(forPort("k"))
	must(s.w.Ask(ctx, c.ID))
	is(t, errorOf(s.review(ctx, c.ID, yes)), calls.ErrNotInbox)
	check(t, s.w.Defer(ctx, c.ID))
	isA[*calls.StateError](t, errorOf(s.worker().Ask(ctx, c.ID)))
	must(s.review(ctx, c.ID, yes))
	isA[*calls.StateError](t, errorOf(s.w.Ask(ctx, c.ID)))
}

func firstDecisionWins(t *testing.T, s *site) {
	c := s.in(calls.Pending, "k")
	var winner approval.Decision
	wins := s.race(12, func(i int, _ *calls.Worker) bool {
		d := approval.Decision{Approved: i%2 == 0, DecidedBy: fmt.Sprint("reviewer ", i)}
		if _, err := s.connect().Review(ctx, c.ID, d, calls.Checks{}); err != nil {
			isA[*calls.StateError](t, err)
			return false
		}
		winner = d
		return true
	})
	equal(t, "decisions", wins, 1)
	equal(t, "decision", *must(s.Get(ctx, c.ID)).Decision, winner)
	equal(t, "log entries", len(must(s.Log(ctx, calls.LogFilter{}))), 1)
	err := errorOf((*store.Store)(s.Store).Review(ctx, c.ID, yes))
	if err == nil || !strings.HasSuffix(err.Error(), " by "+winner.DecidedBy) {
		t.Errorf("a late decision got %v, want the winner's name", err)
	}
}

func editsAreChecked(t *testing.T, s *site) {
	edit := func(id, arguments string) (*calls.Call, error) {
		return s.review(ctx, id, approval.Decision{Approved: true, EditedArguments: json.RawMessage(arguments)})
	}
	c := s.in(calls.Pending, "k")
	for _, bad := range []string{`{}`, `{"amount":"many"}`, `{"amount":1,"extra":1}`, `{"amount":1,"amount":2}`, `[1]`,
		`{"amount":`} {
		isA[*schema.ArgumentsError](t, errorOf(edit(c.ID, bad)))
		s.want(c.ID, calls.Pending)
	}
	for given, stored := range map[string]string{
		`{ "amount": "7.50" }`: `{"amount":7.50}`,
		`{ "amount": 5 }`:      "", // The same arguments are no edit.
		`null`:                 "",
	} {
		id := must(edit(s.in(calls.Pending, given).ID, given)).ID
		c := s.want(id, calls.Approved)
		equal(t, "edit", string(c.Decision.EditedArguments), stored)
		equal(t, "arguments", string(c.Arguments), `{"amount":5}`)
	}
	denied := must(s.review(ctx, c.ID, approval.Decision{EditedArguments: json.RawMessage(`{`)}))
	equal(t, "a denial edits", denied.Edited(), false)
}

func onlyTheInboxIsReviewed(t *testing.T, s *site) {
	p := proposal("k")
	p.Inbox = false
	c := s.open(p)
	is(t, errorOf(s.review(ctx, c.ID, yes)), calls.ErrNotInbox)
	must(s.Revoke(ctx, c.ID, "ops"))
	equal(t, "revoker", s.want(c.ID, calls.Revoked).RevokedBy, "ops")
}

func identicalCallsJoin(t *testing.T, s *site) {
	opened := s.race(12, func(_ int, w *calls.Worker) bool {
		p := proposal("k")
		return must(w.Open(ctx, p, calls.Start{})).ID == p.ID
	})
	equal(t, "requests opened", opened, 1)
	equal(t, "requests stored", len(must(s.List(ctx, calls.Filter{All: true}))), 1)
}

func outcomeIsKeptUntilDelivered(t *testing.T, s *site) {
	done := s.in(calls.Done, "k")
	check(t, s.w.Handover(ctx, done.ID, ""))
	isA[*calls.UndecidedError](t, errorOf(s.w.Open(ctx, proposal("k"), calls.Start{})))
	check(t, s.w.Delivered(ctx, done.ID, false))
	kept := s.open(proposal("k"))
	equal(t, "id", kept.ID, done.ID)
	equal(t, "leased after a handover", kept.Leased(), false)

	check(t, s.w.Delivered(ctx, done.ID, true))
	previous := &approval.Previous{ID: done.ID, Outcome: calls.OK, Time: done.StartedAt}
	equal(t, "previous", s.in(calls.Revoked, "k").Previous, previous)
	equal(t, "previous, past a call that never started", s.in(calls.Pending, "k").Previous, previous)
}

func openRequestsAreCapped(t *testing.T, s *site) {
	opened := s.race(calls.MaxOpenRequests+10, func(i int, w *calls.Worker) bool {
		return errorOf(w.Open(ctx, proposal(fmt.Sprint(i)), calls.Start{})) == nil
	})
	equal(t, "requests opened", opened, calls.MaxOpenRequests)
	is(t, errorOf(s.w.Open(ctx, proposal("more"), calls.Start{})), calls.ErrTooManyOpen)

	other := proposal("other")
	other.Caller = "other"
	s.open(other)
	oldest := must(s.List(ctx, calls.Filter{}))[calls.MaxOpenRequests]
	must(s.review(ctx, oldest.ID, no))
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
	must(s.review(ctx, "ab2", yes))
	must(s.review(ctx, "c", no))
	must(s.w.Adopt(ctx, slow("unreviewed"), 0, calls.WillResume))

	for filter, want := range map[calls.Filter]string{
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
	equal(t, "counts", must(s.Count(ctx, "billing")),
		map[calls.State]int{calls.Pending: 1, calls.Approved: 1, calls.Running: 0})

	equal(t, "id", must(s.Get(ctx, "ex")).ID, "expired")
	is(t, errorOf(s.Get(ctx, "ab")), calls.ErrAmbiguous)
	for _, prefix := range []string{"", "z", "%", "a_1", "AB1", "ab1x", "\x00", "\xff"} {
		is(t, errorOf(s.Get(ctx, prefix)), calls.ErrNotFound)
	}
	is(t, errorOf(s.review(ctx, "ex", yes)), calls.ErrNotFound)
}

func resumeIsForItsCaller(t *testing.T, s *site) {
	c := s.in(calls.Revoked, "k")
	equal(t, "state", must(s.w.Resume(ctx, c.ID, proposal(""))).State, calls.Revoked)
	for _, differ := range []func(*calls.Proposal){
		func(p *calls.Proposal) { p.Caller = "other" },
		func(p *calls.Proposal) { p.Tool = "other" },
		func(p *calls.Proposal) { p.Identity.Name = "other" },
		func(p *calls.Proposal) { p.Identity.Run = p.RunID },
	} {
		p := proposal("")
		differ(&p)
		is(t, errorOf(s.w.Resume(ctx, c.ID, p)), calls.ErrNotFound)
	}
	is(t, errorOf(s.w.Resume(ctx, "\x00", proposal(""))), calls.ErrNotFound)
}

func slowCallsAreAdopted(t *testing.T, s *site) {
	is(t, errorOf(s.w.Join(ctx, slow("k"))), calls.ErrNotFound)
	older := must(s.w.Adopt(ctx, slow("k"), 8*time.Second, calls.WillResume))
	newer := must(s.w.Adopt(ctx, slow("k"), 8*time.Second, calls.WillResume))
	join := func() string { return must(s.w.Join(ctx, slow("k"))).ID }
	cancel := func() { check(t, s.w.Leave(ctx, older.ID, "", calls.Cancels)) }

	equal(t, "found", []string{join(), join()}, []string{older.ID, older.ID})
	cancel()
	equal(t, "found while one caller is left", join(), older.ID)
	cancel()
	cancel()
	equal(t, "found after the last gave up", join(), newer.ID)
	equal(t, "log", s.outcomes(calls.LogFilter{}), calls.Cancelled)
}

// openAs makes a call as an invocation that will resume, and asks again while the store is undecided.
func openAs(w *calls.Worker, invocation string) *calls.Call {
	p := proposal("k")
	p.Invocation = invocation
	for {
		c, err := w.Open(ctx, p, calls.Start{})
		if _, undecided := errors.AsType[*calls.UndecidedError](err); !undecided {
			must(c, err)
			must(c, w.Leave(ctx, c.ID, invocation, calls.WillResume))
			return c
		}
		runtime.Gosched()
	}
}

func racingInvocationsEachGetARequest(t *testing.T, s *site) {
	s.race(6, func(i int, w *calls.Worker) bool { return openAs(w, fmt.Sprint(i)) != nil })
	requests := must(s.List(ctx, calls.Filter{}))
	equal(t, "requests", len(requests), 6)
	for _, c := range requests {
		equal(t, "twins", len(c.Twins), 5)
		equal(t, "its own twin", slices.Contains(c.Twins, c.ID), false)
	}
}

func oneInvocationTakesOver(t *testing.T, s *site) {
	left := s.in(calls.Approved, "k")
	takers := s.race(6, func(i int, w *calls.Worker) bool { return openAs(w, fmt.Sprint(i)).ID == left.ID })
	equal(t, "invocations that took the approval over", takers, 1)
	isA[*calls.StateError](t, errorOf(s.w.Start(ctx, left.ID, calls.Start{})))
	is(t, errorOf(s.w.Resume(ctx, left.ID, proposal(""))), calls.ErrTakenOver)
}

func anUnlaunchedStartIsUndone(t *testing.T, s *site) {
	c, once := s.in(calls.Approved, "k"), meter("run", 1, 0)
	must(s.w.Start(ctx, c.ID, calls.Start{ID: "lost", Meters: once}))
	check(t, s.w.UndoStart(ctx, c.ID, "lost"))
	equal(t, "started", s.want(c.ID, calls.Approved).StartedAt.IsZero(), true)

	// The call is not counted a second time, and the first attempt cannot undo the second.
	must(s.w.Start(ctx, c.ID, calls.Start{ID: "launched", Meters: once}))
	check(t, s.w.UndoStart(ctx, c.ID, "lost"))
	s.want(c.ID, calls.Running)
}

func watchHearsOthers(t *testing.T, s *site) {
	a, b := s.w.Watch(s.in(calls.Pending, "a"), calls.Observer), s.w.Watch(s.in(calls.Pending, "b"), calls.Observer)
	defer a.Stop()
	defer b.Stop()
	must(s.review(ctx, s.open(proposal("a")).ID, yes))
	equal(t, "state", (<-a.C).State, calls.Approved)
	select {
	case c := <-b.C:
		t.Errorf("an unchanged call was published as %s", c.State)
	default:
	}
}

func expiredRequestsCannotRun(t *testing.T, s *site) {
	p := proposal("k")
	p.Keep = 50 * time.Millisecond
	watch := s.w.Watch(s.open(p), calls.Observer)
	defer watch.Stop()
	equal(t, "state", (<-watch.C).State, calls.Expired)
	isA[*calls.StateError](t, errorOf(s.review(ctx, p.ID, yes)))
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
		meters := []calls.Meter{{Name: p.RunID, Quotas: []calls.Quota{{Name: text, Max: 1}}}}
		must(s.w.Open(ctx, p, calls.Start{Meters: meters}))
		must(s.review(ctx, p.ID, approval.Decision{Approved: true, Reason: text, DecidedBy: text}))
		check(t, s.w.Finish(ctx, must(s.w.Start(ctx, p.ID, calls.Start{Meters: meters})),
			calls.Outcome{Kind: calls.OK, Result: registry.Text(text)}))
		isA[*calls.QuotaError](t, s.w.Take(ctx, meters))

		c := must(s.List(ctx, calls.Filter{Name: text, All: true}))[0]
		equal(t, "texts", []string{c.Name, c.Caller, c.Decision.Reason, c.Outcome.Result.Text},
			slices.Repeat([]string{text}, 4))
		equal(t, "arguments", c.Arguments, p.Arguments)
		equal(t, "log", s.outcomes(calls.LogFilter{Caller: text, RunID: p.RunID}), "approved ok")
	}
	invalid := proposal("invalid")
	invalid.RunID = "a\xffb"
	s.open(invalid)
	equal(t, "run id", must(s.review(ctx, invalid.ID, no)).RunID, "a\uFFFDb")
}
