package calls_test

import (
	"context"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
)

func meter(name string, most int, window time.Duration) []calls.Meter {
	return []calls.Meter{{Name: name, Quotas: []calls.Quota{{Name: "calls", Max: most, Window: window}}}}
}

func quotasHoldUnderRaces(t *testing.T, s *site) {
	meters := append(meter("rate", 9, time.Hour), meter("run", 7, 0)...)
	taken := s.race(30, func(_ int, w *calls.Worker) bool {
		err := w.Take(ctx, meters)
		if err != nil {
			isA[*calls.QuotaError](t, err)
		}
		return err == nil
	})
	equal(t, "calls let through", taken, 7)
}

// Calls that are counted together must each be counted, and none twice.
func racingCallsCountOnceEach(t *testing.T, s *site) {
	meters := meter("run", 31, 0)
	equal(t, "calls let through", s.race(30, func(_ int, w *calls.Worker) bool { return w.Take(ctx, meters) == nil }),
		30)
	check(t, s.w.Take(ctx, meters))
	isA[*calls.QuotaError](t, s.w.Take(ctx, meters))
}

// A call that leaves while it is counting for others must not fail them.
func leavingFailsNoOtherCall(t *testing.T, s *site) {
	gone, cancel := context.WithCancel(ctx)
	cancel()
	meters := meter("run", 100, 0)
	stayed := s.race(40, func(i int, w *calls.Worker) bool {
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
	both := []calls.Meter{wide[0], narrow[0]}
	must(s.w.Open(ctx, proposal("checked only"), calls.Start{Meters: both}))
	check(t, s.w.Take(ctx, both))
	equal(t, "refused by", as[*calls.QuotaError](t, s.w.Take(ctx, both)).Quota.Max, 1)
	isA[*calls.QuotaError](t, errorOf(s.w.Open(ctx, proposal("refused"), calls.Start{Meters: both})))
	must(s.w.Open(ctx, proposal("checked only"), calls.Start{Meters: both})) // Joining needs no room.
	check(t, s.w.Take(ctx, wide))
	isA[*calls.QuotaError](t, s.w.Take(ctx, wide))
}

func startTakesQuotaOrLeavesApproval(t *testing.T, s *site) {
	approved := []*calls.Call{s.in(calls.Approved, "a"), s.in(calls.Approved, "b"), s.in(calls.Approved, "c")}
	s.race(9, func(i int, w *calls.Worker) bool {
		return errorOf(w.Start(ctx, approved[i/3].ID, calls.Start{Meters: meter("run", 2, 0)})) == nil
	})
	equal(t, "counts", must(s.Count(ctx, "billing")),
		map[calls.State]int{calls.Pending: 0, calls.Approved: 1, calls.Running: 2})
}

func rateWindowSlides(t *testing.T, s *site) {
	const moment = 20 * time.Millisecond
	hourly, brief, total := meter("hourly", 1, time.Hour), meter("brief", 1, moment), meter("run", 1, 0)
	for _, meters := range [][]calls.Meter{hourly, brief, total} {
		check(t, s.w.Take(ctx, meters))
	}
	time.Sleep(2 * moment)
	check(t, s.w.Take(ctx, brief))
	if wait := as[*calls.QuotaError](t, s.w.Take(ctx, hourly)).RetryIn; wait <= 0 || wait > time.Hour-moment {
		t.Errorf("RetryIn = %s", wait)
	}
	isA[*calls.QuotaError](t, s.w.Take(ctx, total))
}
