package ledger_test

import (
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/ledger"
)

// In these cases a worker that watches nothing stands for a dead one: it renews nothing.

func deadRunnerLeavesUnknown(t *testing.T, s *site) {
	cleared, late := s.in(ledger.Running, "cleared"), s.in(ledger.Running, "late")
	time.Sleep(pastLease)

	s.want(cleared.ID, ledger.Unknown)
	equal(t, "listed", len(must(s.List(ctx, ledger.Filter{}))), 2)
	equal(t, "joined", s.open(proposal("cleared")).ID, cleared.ID)
	isA[*ledger.StateError](t, errorOf(s.w.Start(ctx, cleared.ID, ledger.Start{})))
	isA[*ledger.StateError](t, errorOf(s.Review(ctx, cleared.ID, yes)))

	check(t, s.Prune(ctx))
	check(t, s.Prune(ctx))
	must(s.Revoke(ctx, cleared.ID, "ops"))
	equal(t, "previous outcome", s.in(ledger.Pending, "cleared").Previous.Outcome, "outcome-unknown")
	equal(t, "log", s.outcomes(ledger.LogFilter{CallID: cleared.CallID}), "approved outcome-unknown revoked")

	check(t, s.w.Finish(ctx, late, paid))
	s.want(late.ID, ledger.Done)
}

func deadAskerFreesTheRequest(t *testing.T, s *site) {
	c, other := s.in(ledger.Pending, "k"), s.worker()
	must(s.w.Ask(ctx, c.ID))
	must(s.w.Resume(ctx, c.ID, proposal("")))
	check(t, other.Release(ctx, c.ID)) // The lease is not its own.
	isA[*ledger.StateError](t, errorOf(other.Ask(ctx, c.ID)))
	equal(t, "waiting", s.want(c.ID, ledger.Pending).Waiting, true)
	time.Sleep(pastLease)

	equal(t, "waiting", s.want(c.ID, ledger.Pending).Waiting, false)
	equal(t, "askers", s.race(6, func(_ int, w *ledger.Worker) bool { return errorOf(w.Ask(ctx, c.ID)) == nil }), 1)
}

func liveWorkerKeepsItsLeases(t *testing.T, s *site) {
	running, awaited := s.in(ledger.Running, "running"), must(s.w.Open(ctx, proposal("awaited"), nil))
	defer s.w.Watch(running, ledger.Holder).Stop()
	defer s.w.Watch(awaited, ledger.Waiter).Stop()
	time.Sleep(pastLease)

	s.want(running.ID, ledger.Running)
	equal(t, "waiting", s.want(awaited.ID, ledger.Pending).Waiting, true)
	check(t, s.w.Leave(ctx, awaited.ID, "", ledger.Cancels))
	equal(t, "waiting", s.want(awaited.ID, ledger.Pending).Waiting, false)
}
