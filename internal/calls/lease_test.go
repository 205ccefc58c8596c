package calls_test

import (
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
)

// In these cases a worker that watches nothing stands for a dead one: it renews nothing.

func deadRunnerLeavesUnknown(t *testing.T, s *site) {
	cleared, late := s.in(calls.Running, "cleared"), s.in(calls.Running, "late")
	check(t, s.SetLeases(-time.Second, cleared.ID, late.ID))

	s.want(cleared.ID, calls.Unknown)
	equal(t, "listed", len(must(s.List(ctx, calls.Filter{}))), 2)
	equal(t, "joined", s.open(proposal("cleared")).ID, cleared.ID)
	isA[*calls.StateError](t, errorOf(s.w.Start(ctx, cleared.ID, calls.Start{})))
	isA[*calls.StateError](t, errorOf(s.review(ctx, cleared.ID, yes)))

	check(t, s.Prune(ctx))
	check(t, s.Prune(ctx))
	must(s.Revoke(ctx, cleared.ID, "ops"))
	equal(t, "previous outcome", s.in(calls.Pending, "cleared").Previous.Outcome, "outcome-unknown")
	equal(t, "log", s.outcomes(calls.LogFilter{CallID: cleared.CallID}), "approved outcome-unknown cleared")

	check(t, s.w.Finish(ctx, late, paid))
	s.want(late.ID, calls.Done)
}

func deadAskerFreesTheRequest(t *testing.T, s *site) {
	c, other := s.open(forPort("k")), s.worker()
	must(s.w.Ask(ctx, c.ID))
	must(s.w.Resume(ctx, c.ID, proposal("")))
	check(t, other.Release(ctx, c.ID)) // The lease is not its own.
	isA[*calls.StateError](t, errorOf(other.Ask(ctx, c.ID)))
	equal(t, "waiting", s.want(c.ID, calls.Pending).Waiting, true)
	check(t, s.SetLeases(-time.Second, c.ID))

	equal(t, "waiting", s.want(c.ID, calls.Pending).Waiting, false)
	equal(t, "askers", s.race(6, func(_ int, w *calls.Worker) bool { return errorOf(w.Ask(ctx, c.ID)) == nil }), 1)
}

func liveWorkerKeepsItsLeases(t *testing.T, s *site) {
	running, awaited := s.in(calls.Running, "running"), must(s.w.Open(ctx, proposal("awaited"), calls.Start{}))
	defer s.w.Watch(running, calls.Holder).Stop()
	defer s.w.Watch(awaited, calls.Waiter).Stop()
	check(t, s.SetLeases(-time.Second, running.ID, awaited.ID))
	s.w.RenewNow()

	s.want(running.ID, calls.Running)
	equal(t, "waiting", s.want(awaited.ID, calls.Pending).Waiting, true)
	check(t, s.w.Leave(ctx, awaited.ID, "", calls.Cancels))
	equal(t, "waiting", s.want(awaited.ID, calls.Pending).Waiting, false)
}
