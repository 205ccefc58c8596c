package sqlstore

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
)

func onBothDatabases(t *testing.T, test func(*testing.T, *database)) {
	t.Run("SQLite", func(t *testing.T) { test(t, openDatabase(t, filepath.Join(t.TempDir(), "state.db"))) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, openDatabase(t, pgtest.Start(t).URL)) })
}

// writeTogether queues the writes in order behind one that is under way, and returns their errors.
func writeTogether(t *testing.T, db *database, writes ...func(storage.Tx) error) []error {
	return writeTogetherIn(t, db, slices.Repeat([]context.Context{t.Context()}, len(writes)), writes...)
}

// writeTogetherIn is writeTogether with a context for each write.
func writeTogetherIn(t *testing.T, db *database, contexts []context.Context, writes ...func(storage.Tx) error) []error {
	var group sync.WaitGroup
	entered, queued := make(chan struct{}), make(chan struct{})
	group.Go(func() {
		_ = db.Write(t.Context(), true, func(storage.Tx) error {
			close(entered)
			<-queued
			return nil
		})
	})
	<-entered
	errs := make([]error, len(writes))
	for i, fn := range writes {
		group.Go(func() { errs[i] = db.Write(contexts[i], true, fn) })
		for db.queue.length() <= i {
			runtime.Gosched()
		}
	}
	close(queued)
	group.Wait()
	return errs
}

// countOne adds a use to a meter.
func countOne(tx storage.Tx) error {
	m, err := tx.Meter("counter")
	if err != nil {
		return err
	}
	uses := append(slices.Clone(m.Uses["all"]), storage.Use{})
	return tx.PutMeter("counter", storage.Meter{
		Uses: map[string][]storage.Use{"all": uses}, KeepUntil: time.Now().Add(time.Hour),
	})
}

func wantCount(t *testing.T, db *database, want int) {
	t.Helper()
	var m storage.Meter
	must(t, db.Write(t.Context(), false, func(tx storage.Tx) (err error) {
		m, err = tx.Meter("counter")
		return err
	}))
	if got := len(m.Uses["all"]); got != want {
		t.Errorf("%d writes were kept, want %d", got, want)
	}
}

func TestWritesThatWaitTogetherShareATransaction(t *testing.T) {
	t.Parallel()
	onBothDatabases(t, func(t *testing.T, db *database) {
		db.runTime = time.Hour
		refusal, transactions := errors.New("refused"), map[storage.Tx]bool{}
		count := func(tx storage.Tx) error {
			transactions[tx] = true
			return countOne(tx)
		}
		errs := writeTogether(t, db, count, func(storage.Tx) error { return refusal }, count, count)
		if !slices.Equal(errs, []error{nil, refusal, nil, nil}) || len(transactions) != 1 {
			t.Errorf("got %v from %d transactions", errs, len(transactions))
		}
		wantCount(t, db, 3)
	})
}

func TestAWriteThatBreaksATransactionCostsNoOther(t *testing.T) {
	t.Parallel()
	onBothDatabases(t, func(t *testing.T, db *database) {
		panics := func(tx storage.Tx) error { panic(countOne(tx)) }
		breaksAConstraint := func(tx storage.Tx) error {
			return errors.Join(countOne(tx), tx.AddSpend("b", storage.Spend{}), tx.AddSpend("b", storage.Spend{}))
		}
		errs := writeTogether(t, db, countOne, breaksAConstraint, countOne, panics, countOne)
		for i, err := range errs {
			if mustFail := i%2 == 1; (err != nil) != mustFail {
				t.Errorf("write %d: %v", i, err)
			}
		}
		wantCount(t, db, 3)
	})
}

func TestAWriteThatFailsHalfwayLeavesNothing(t *testing.T) {
	t.Parallel()
	onBothDatabases(t, func(t *testing.T, db *database) {
		failure := errors.New("failed halfway")
		failsHalfway := func(tx storage.Tx) error { return errors.Join(countOne(tx), failure) }
		errs := writeTogether(t, db, countOne, failsHalfway, countOne)
		if errs[0] != nil || !errors.Is(errs[1], failure) || errs[2] != nil {
			t.Errorf("got %v", errs)
		}
		wantCount(t, db, 2)
	})
}

func TestACallerCanLeaveWhileAnEarlierWriteOfItsGroupRuns(t *testing.T) {
	t.Parallel()
	onBothDatabases(t, func(t *testing.T, db *database) {
		leaving, leave := context.WithCancel(t.Context())
		runs := 0
		outlastsTheOther := func(tx storage.Tx) error {
			runs++
			leave()
			for db.queue.length() > 0 {
				runtime.Gosched()
			}
			return countOne(tx)
		}
		errs := writeTogetherIn(t, db, []context.Context{t.Context(), leaving}, outlastsTheOther, countOne)
		if errs[0] != nil || !errors.Is(errs[1], context.Canceled) || runs != 1 {
			t.Errorf("got %v after %d runs of the first write", errs, runs)
		}
		wantCount(t, db, 1)
	})
}

func TestAStalledWriteWhoseCallerLeavesCostsNoOther(t *testing.T) {
	t.Parallel()
	onBothDatabases(t, func(t *testing.T, db *database) {
		leaving, leave := context.WithCancel(t.Context())
		stalls := func(tx storage.Tx) error {
			leave()
			<-tx.(*workingSet).t.ctx.Done()
			return countOne(tx)
		}
		contexts := []context.Context{t.Context(), leaving, t.Context()}
		errs := writeTogetherIn(t, db, contexts, countOne, stalls, countOne)
		if !slices.Equal(errs, []error{nil, context.Canceled, nil}) {
			t.Errorf("got %v", errs)
		}
		wantCount(t, db, 2)
	})
}

func TestATransactionTakesNoMoreWritesOnceItsTimeIsUp(t *testing.T) {
	t.Parallel()
	onBothDatabases(t, func(t *testing.T, db *database) {
		db.runTime = 0
		transactions := map[storage.Tx]bool{}
		count := func(tx storage.Tx) error {
			transactions[tx] = true
			return countOne(tx)
		}
		must(t, errors.Join(writeTogether(t, db, count, count, count)...))
		if len(transactions) != 3 {
			t.Errorf("there were %d transactions", len(transactions))
		}
		wantCount(t, db, 3)
	})
}

func TestAWriteWhoseCallerLeftBeforeItsTurnIsNotMade(t *testing.T) {
	t.Parallel()
	onBothDatabases(t, func(t *testing.T, db *database) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		left := make(chan error, 1)
		must(t, db.Write(t.Context(), true, func(tx storage.Tx) error {
			go func() { left <- db.Write(ctx, true, countOne) }()
			for db.queue.length() == 0 {
				runtime.Gosched()
			}
			cancel()
			if err := <-left; !errors.Is(err, context.Canceled) {
				t.Errorf("the caller that left got %v", err)
			}
			return countOne(tx)
		}))
		wantCount(t, db, 1)
	})
}
