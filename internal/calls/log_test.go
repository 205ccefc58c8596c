package calls_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
)

// record puts entries in the log, through a worker that writes them as it closes.
func (s *site) record(entries ...calls.Entry) {
	w := s.worker()
	for _, e := range entries {
		w.Append(e)
	}
	w.Close()
	equal(s.t, "lost entries", w.Lost(), 0)
}

func decisionsAreLogged(t *testing.T, s *site) {
	c := s.in(calls.Pending, "k")
	edit := json.RawMessage(`{"amount":4}`)
	must(s.review(ctx, c.ID, approval.Decision{Approved: true, DecidedBy: "finance", Reason: "less",
		EditedArguments: edit}))
	check(t, s.w.Finish(ctx, must(s.w.Start(ctx, c.ID, calls.Start{Edits: 1})),
		calls.Outcome{Kind: "tool-failed", Cause: "no route"}))
	s.in(calls.Denied, "denied")
	s.in(calls.Revoked, "revoked")
	equal(t, "log", s.outcomes(calls.LogFilter{}), "approved tool-failed approval-denied revoked")

	got := must(s.Log(ctx, calls.LogFilter{Outcome: "tool-failed"}))[0]
	got.Seq, got.Time, got.DurationMS, got.DecidedAfterMS = 0, time.Time{}, 0, 0
	equal(t, "entry", got, calls.Entry{
		Name: c.Name, CallID: c.CallID, RunID: "run", Caller: "bot", Tool: "pay", Outcome: "tool-failed",
		Cause:     "no route",
		RequestID: c.ID, Arguments: c.Arguments, Decision: calls.Approved, DecidedBy: "finance", Reason: "less",
		EditedArguments: edit,
	})
	equal(t, "cause outside the log", s.want(c.ID, calls.Done).Outcome.Cause, "")
}

func logFilters(t *testing.T, s *site) {
	now := time.Now()
	s.record(
		calls.Entry{Time: now.Add(-time.Hour), CallID: "1", RunID: "r", Caller: "bot", Tool: "pay", Outcome: "a"},
		calls.Entry{Time: now, CallID: "2", RunID: "r", Caller: "cli", Tool: "pay", Outcome: "b"},
		calls.Entry{Time: now, Name: "other", CallID: "3", RunID: "q", Caller: "bot", Tool: "ask", Outcome: "c"},
	)
	middle := must(s.Log(ctx, calls.LogFilter{}))[1].Seq
	for filter, want := range map[calls.LogFilter]string{
		{}:                             "a b c",
		{Name: "other"}:                "c",
		{CallID: "2"}:                  "b",
		{RunID: "r"}:                   "a b",
		{Caller: "bot"}:                "a c",
		{Caller: "bot", Tool: "pay"}:   "a",
		{Outcome: "c"}:                 "c",
		{Tool: "%"}:                    "",
		{Since: now.Add(-time.Minute)}: "b c",
		{After: middle}:                "c",
		{Before: middle}:               "a",
		{Limit: 2}:                     "b c",
		{Limit: 2, Oldest: true}:       "a b",
		{Limit: -1}:                    "a b c",
		{Before: -1}:                   "a b c",
	} {
		equal(t, fmt.Sprintf("Log(%+v)", filter), s.outcomes(filter), want)
	}
}

func followingTheLogMissesNothing(t *testing.T, s *site) {
	const decisions = 30
	var seen int
	var last int64
	follow := func() {
		for _, e := range must(s.Log(ctx, calls.LogFilter{After: last})) {
			seen, last = seen+1, e.Seq
		}
	}
	done := make(chan int)
	go func() {
		done <- s.race(decisions, func(i int, w *calls.Worker) bool {
			return w.Decide(ctx, must(w.Open(ctx, forPort(fmt.Sprint(i)), calls.Start{})).ID, no, nil) == nil
		})
	}()
	for {
		select {
		case <-time.After(time.Millisecond):
			follow()
		case <-done:
			follow()
			equal(t, "entries seen", seen, decisions)
			return
		}
	}
}

func pruning(t *testing.T, s *site) {
	expired := func(ago time.Duration) string {
		p := proposal(ago.String())
		p.Keep = -ago
		return must(s.w.Open(ctx, p, calls.Start{})).ID
	}
	old, recent, open := expired(calls.RequestRetention+time.Minute), expired(calls.RequestRetention-time.Minute),
		s.in(calls.Pending, "k")
	overdue := proposal("overdue")
	overdue.Keep = -time.Hour
	overdue.Reviewed = false
	must(s.w.Adopt(ctx, overdue, 0, calls.WillResume))
	check(t, s.w.Take(ctx, meter("run", 1, 0)))
	var entries []calls.Entry
	overdueAt := time.Now().Add(-time.Minute - calls.LogRetention)
	for range 2001 { // More than one batch.
		entries = append(entries, calls.Entry{Time: overdueAt, Outcome: "dropped"})
	}
	s.record(append(entries,
		calls.Entry{Time: time.Now().Add(time.Minute - calls.LogRetention), Outcome: "kept"},
		calls.Entry{Time: overdueAt, Outcome: "behind"})...)

	check(t, s.Prune(ctx))
	is(t, errorOf(s.Get(ctx, old)), calls.ErrNotFound)
	s.want(recent, calls.Expired)
	s.want(open.ID, calls.Pending)
	equal(t, "a call that still runs", must(s.w.Join(ctx, overdue)).State, calls.Running)
	isA[*calls.QuotaError](t, s.w.Take(ctx, meter("run", 1, 0)))
	equal(t, "log", s.outcomes(calls.LogFilter{}), "kept behind expired expired")
	equal(t, "entries cut", must(s.Verify(ctx, nil, nil)).Cut, 2001)
}

func largeLogsAreReadInParts(t *testing.T, s *site) {
	w := s.worker()
	for i := range 9 {
		w.Append(calls.Entry{Time: time.Now(), Tool: fmt.Sprint("tool", i%2), Cause: strings.Repeat("x", 3<<20/(1+i))})
	}
	w.Close()
	for _, f := range []calls.LogFilter{{}, {Limit: 7}, {Limit: 7, Oldest: true}, {Tool: "tool0"}} {
		var streamed []calls.Entry
		for e, err := range s.Entries(ctx, f) {
			streamed = append(streamed, must(e, err))
		}
		if whole := must(s.Log(ctx, f)); len(whole) < 5 || !reflect.DeepEqual(streamed, whole) {
			t.Errorf("%+v: Entries gives %d entries, and Log %d", f, len(streamed), len(whole))
		}
	}
}
