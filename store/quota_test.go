package store_test

import (
	"context"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/store"
)

func meter(name string, most int, window time.Duration) []store.Meter {
	return []store.Meter{{Name: name, Quotas: []store.Quota{{Name: "calls", Max: most, Window: window}}}}
}

func quotasHoldUnderRaces(t *testing.T, s *site) {
	meters := append(meter("rate", 9, time.Hour), meter("run", 7, 0)...)
	taken := s.race(30, func(_ int, w *store.Worker) bool {
		err := w.Take(ctx, meters)
		if err != nil {
			isA[*store.QuotaError](t, err)
		}
		return err == nil
	})
	equal(t, "calls let through", taken, 7)
}

// Calls that are counted together must each be counted, and none twice.
func racingCallsCountOnceEach(t *testing.T, s *site) {
	meters := meter("run", 31, 0)
	equal(t, "calls let through", s.race(30, func(_ int, w *store.Worker) bool { return w.Take(ctx, meters) == nil }), 30)
	check(t, s.w.Take(ctx, meters))
	isA[*store.QuotaError](t, s.w.Take(ctx, meters))
}

// A call that leaves while it is counting for others must not fail them.
func leavingFailsNoOtherCall(t *testing.T, s *site) {
	gone, cancel := context.WithCancel(ctx)
	cancel()
	meters := meter("run", 100, 0)
	stayed := s.race(40, func(i int, w *store.Worker) bool {
		if i%2 == 0 {
			_ = w.Take(gone, meters)
			return false
		}
		return w.Take(ctx, meters) == nil
	})
	equal(t, "calls let through", stayed, 20)
}

func refusalCountsNothing(t *testing.T, s *site) {
	wide, narrow := meter("wide", 2, 0), meter("narrow", 1, 0)
	both := []store.Meter{wide[0], narrow[0]}
	must(s.w.Open(ctx, proposal("checked only"), both))
	check(t, s.w.Take(ctx, both))
	equal(t, "refused by", as[*store.QuotaError](t, s.w.Take(ctx, both)).Quota.Max, 1)
	isA[*store.QuotaError](t, errorOf(s.w.Open(ctx, proposal("refused"), both)))
	must(s.w.Open(ctx, proposal("checked only"), both)) // Joining needs no room.
	check(t, s.w.Take(ctx, wide))
	isA[*store.QuotaError](t, s.w.Take(ctx, wide))
}

func startTakesQuotaOrLeavesApproval(t *testing.T, s *site) {
	calls := []*store.Call{s.in(store.Approved, "a"), s.in(store.Approved, "b"), s.in(store.Approved, "c")}
	s.race(9, func(i int, w *store.Worker) bool {
		return errorOf(w.Start(ctx, calls[i/3].ID, meter("run", 2, 0))) == nil
	})
	equal(t, "counts", must(s.Count(ctx, "billing")), map[store.State]int{store.Pending: 0, store.Approved: 1, store.Running: 2})
}

func rateWindowSlides(t *testing.T, s *site) {
	rate, total := meter("rate", 1, 10*time.Second), meter("run", 1, 0)
	check(t, s.w.Take(ctx, total))
	check(t, s.w.Take(ctx, rate))
	if wait := as[*store.QuotaError](t, s.w.Take(ctx, rate)).RetryIn; wait <= 0 || wait > 10*time.Second {
		t.Errorf("RetryIn = %s", wait)
	}
	time.Sleep(pastLease)
	check(t, s.w.Take(ctx, rate))
	isA[*store.QuotaError](t, s.w.Take(ctx, total))
}
