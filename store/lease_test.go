package store_test

import (
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/store"
)

// In these cases a worker that watches nothing stands for a dead one: it renews nothing.

func deadRunnerLeavesUnknown(t *testing.T, s *site) {
	cleared, late := s.in(store.Running, "cleared"), s.in(store.Running, "late")
	time.Sleep(pastLease)

	s.want(cleared.ID, store.Unknown)
	equal(t, "listed", len(must(s.List(ctx, store.Filter{}))), 2)
	equal(t, "joined", s.open(proposal("cleared")).ID, cleared.ID)
	isA[*store.StateError](t, errorOf(s.w.Start(ctx, cleared.ID, nil)))
	isA[*store.StateError](t, errorOf(s.Review(ctx, cleared.ID, yes)))

	check(t, s.Prune(ctx))
	check(t, s.Prune(ctx))
	must(s.Revoke(ctx, cleared.ID, "ops"))
	equal(t, "previous outcome", s.in(store.Pending, "cleared").Previous.Outcome, "outcome-unknown")
	equal(t, "log", s.outcomes(store.LogFilter{CallID: cleared.CallID}), "approved outcome-unknown revoked")

	check(t, s.w.Finish(ctx, late, paid))
	s.want(late.ID, store.Done)
}

func deadAskerFreesTheRequest(t *testing.T, s *site) {
	c, other := s.in(store.Pending, "k"), s.worker()
	must(s.w.Ask(ctx, c.ID))
	must(s.w.Join(ctx, c.ID))
	check(t, other.Release(ctx, c.ID)) // The lease is not its own.
	isA[*store.StateError](t, errorOf(other.Ask(ctx, c.ID)))
	equal(t, "waiting", s.want(c.ID, store.Pending).Waiting, true)
	time.Sleep(pastLease)

	equal(t, "waiting", s.want(c.ID, store.Pending).Waiting, false)
	equal(t, "askers", s.race(6, func(_ int, w *store.Worker) bool { return errorOf(w.Ask(ctx, c.ID)) == nil }), 1)
}

func liveWorkerKeepsItsLeases(t *testing.T, s *site) {
	running, awaited := s.in(store.Running, "running"), must(s.w.Join(ctx, s.in(store.Pending, "awaited").ID))
	defer s.w.Watch(running, store.Holder).Stop()
	defer s.w.Watch(awaited, store.Waiter).Stop()
	time.Sleep(pastLease)

	s.want(running.ID, store.Running)
	equal(t, "waiting", s.want(awaited.ID, store.Pending).Waiting, true)
	check(t, s.w.Leave(ctx, awaited.ID, true))
	equal(t, "waiting", s.want(awaited.ID, store.Pending).Waiting, false)
}
