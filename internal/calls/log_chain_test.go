package calls_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

func racingWritersMakeOneChain(t *testing.T, s *site) {
	const writes = 60
	equal(t, "writes", writes, s.race(writes, func(i int, w *calls.Worker) bool {
		if i%2 == 0 {
			return w.Spend(ctx, nil, nil, calls.Entry{Time: time.Now(), Outcome: calls.Started}) == nil
		}
		return w.Decide(ctx, must(w.Open(ctx, forPort(fmt.Sprint(i)), calls.Start{})).ID, no, nil) == nil
	}))
	end := must(s.Checkpoint(ctx))
	equal(t, "count", end.Count, writes)
	equal(t, "verified", must(s.Verify(ctx, []calls.Checkpoint{end}, nil)), calls.Verified{End: end, Witnessed: writes})
}

func noWriterCutsWhatAnotherKeeps(t *testing.T, s *site) {
	write := func(outcome string, keep time.Duration) {
		w := s.worker()
		w.SetLogKeep(keep)
		w.Append(calls.Entry{Time: time.Now().Add(-2 * time.Hour), Outcome: outcome})
		w.Close() // It also prunes.
	}
	write("first", time.Hour)
	write("long", 3*time.Hour)
	write("short", time.Hour)
	check(t, s.Prune(ctx))
	equal(t, "log", s.outcomes(calls.LogFilter{}), "long short")
	equal(t, "entries cut", must(s.Verify(ctx, nil, nil)).Cut, 1)
}

func logPatterns(t *testing.T, s *site) {
	now := time.Now()
	s.record(
		calls.Entry{Time: now.Add(-time.Hour), CallID: "ab12", RunID: "job-1", Tool: "send_a", Outcome: "ok"},
		calls.Entry{Time: now, CallID: "ab34", RunID: "job-10", Tool: "send.b", Outcome: "tool-error"},
		calls.Entry{Time: now, CallID: "cd56", RunID: "job-2", Tool: "Send_c", Outcome: "expired"},
		calls.Entry{Time: now, CallID: "cd78", RunID: "job%", Tool: "get", Outcome: "voted"},
	)
	for filter, want := range map[calls.LogFilter]string{
		{Tool: "send*"}:             "ok tool-error",
		{Tool: "send.?"}:            "tool-error",
		{Tool: "[sS]end_[^a]"}:      "expired",
		{Search: "SEND_"}:           "ok expired",
		{Search: "b%"}:              "voted",
		{Tool: "send"}:              "",
		{CallID: "ab"}:              "ok tool-error",
		{CallID: "b3"}:              "",
		{RunID: "job-1"}:            "ok",
		{RunID: "job-"}:             "ok tool-error expired",
		{RunID: "jo%"}:              "",
		{Outcome: calls.Failed}:     "tool-error expired",
		{Until: now.Add(-1e9)}:      "ok",
		{Since: now, Until: now}:    "",
		{Tool: "*", RunID: "job%"}:  "voted",
		{Tool: "*_*", CallID: "cd"}: "expired",
	} {
		equal(t, fmt.Sprintf("Log(%+v)", filter), s.outcomes(filter), want)
	}
}

type failingDB struct {
	storage.DB
	down atomic.Bool
}

func (db *failingDB) Write(ctx context.Context, durable bool, fn func(storage.Tx) error, _ ...storage.Query) error {
	if db.down.Load() {
		return errors.New("connection refused")
	}
	return db.DB.Write(ctx, durable, fn)
}

func TestLostEntriesLeaveOneThatCountsThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := &failingDB{DB: storage.NewMemory()}
		s := calls.New(db)
		w := calls.NewWorker(s, slog.New(slog.DiscardHandler))
		defer w.Close()
		db.down.Store(true)
		began := time.Now()
		for range 3 {
			w.Append(calls.Entry{Time: time.Now(), Outcome: calls.OK})
			time.Sleep(time.Minute)
		}
		db.down.Store(false)
		time.Sleep(time.Minute)
		entries := must(s.Log(ctx, calls.LogFilter{}))
		equal(t, "entries", len(entries), 1)
		equal(t, "entry", fmt.Sprintf("%s %d %s", entries[0].Outcome, entries[0].Lost, entries[0].Time.Sub(began)),
			"lost 3 0s")
		equal(t, "verified", must(s.Verify(ctx, nil, nil)).End.Count, 1)
	})
}
