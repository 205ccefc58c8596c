package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// This file takes a group of writes through one transaction. No write is answered before the commit, not even
// with a refusal, since that may rest on what an earlier write of the group has done.

const (
	// commitTimeout bounds a commit whose context has no earlier deadline.
	commitTimeout = 5 * time.Second
	// grace is how long a transaction may go on after one of its callers has stopped waiting. Giving up at
	// once would undo the others' work, and under overload every time.
	grace = 50 * time.Millisecond
)

// durableKey is the context key that tells a connection whether the transaction
// that it begins is durable. database/sql has no option for that.
type durableKey struct{}

// transact answers the writes, except those that it returns to be tried again.
func (db *database) transact(writes []*write) (again []*write) {
	durable := slices.ContainsFunc(writes, func(w *write) bool { return w.durable })
	ctx, abort := context.WithCancel(context.WithValue(withoutWaitLimit(context.Background()), durableKey{}, durable))
	defer abort()
	stopWatching := watch(writes, abort)
	defer stopWatching()

	tx, err := db.begin(ctx, durable)
	if err != nil {
		return db.giveUp(ctx, writes, err)
	}
	defer tx.Rollback() //nolint:errcheck // It fails only after a commit, or with the connection.
	set := newWorkingSet(&transaction{db: db, ctx: ctx, tx: tx})
	refusals := set.runAll(writes)
	// A commit cut short leaves its outcome in doubt, so from here on only deadlines count.
	isAborted := !stopWatching()
	switch {
	case isAborted:
		abort()
		return db.giveUp(ctx, writes, context.Canceled)
	case set.err != nil && len(writes) > 1:
		for _, w := range writes {
			w.alone = true // The failure may be the fault of one.
		}
		return writes
	case set.err != nil:
		writes[0].result <- set.err
	case !slices.Contains(refusals, nil):
		answer(writes, refusals, nil)
	default:
		db.commit(tx, durable, writes, refusals)
		abort() // This closes a stalled connection, on which the deferred rollback could wait.
	}
	return nil
}

// watch calls abort a grace after the context of any write ends. stop reports whether it came before that.
func watch(writes []*write, abort func()) (stop func() bool) {
	var once sync.Once
	inTime := false
	stops := make([]func() bool, len(writes))
	for i, w := range writes {
		stops[i] = context.AfterFunc(w.ctx, func() { time.AfterFunc(grace, func() { once.Do(abort) }) })
	}
	return func() bool {
		once.Do(func() { inTime = true })
		for _, stop := range stops {
			stop()
		}
		return inTime
	}
}

func (db *database) begin(ctx context.Context, durable bool) (tx *sql.Tx, err error) {
	pool := db.relaxed
	if durable {
		pool = db.durable
	}
	err = db.retryBusy(ctx, func() (err error) {
		tx, err = pool.BeginTx(ctx, nil)
		return err
	})
	return tx, err
}

// giveUp ends a transaction that has written nothing. If it was aborted, the callers that still wait get another.
func (db *database) giveUp(ctx context.Context, writes []*write, err error) (again []*write) {
	if ctx.Err() == nil {
		db.health.failed(err)
	}
	for _, w := range writes {
		switch {
		case ctx.Err() == nil:
			w.result <- err
		case w.ctx.Err() != nil && errors.Is(err, errLocked):
			w.result <- fmt.Errorf("%w: %w", errLocked, context.Cause(w.ctx))
		default:
			again = append(again, w)
		}
	}
	return again
}

// commit answers each write when tx has committed, or else at the write's own deadline.
func (db *database) commit(tx *sql.Tx, durable bool, writes []*write, refusals []error) {
	// Nothing interrupts SQLite while it waits for the disk, hence the goroutine.
	done := make(chan error, 1)
	go func() { done <- tx.Commit() }()
	began := time.Now()
	due := func(w *write) time.Time {
		if deadline, ok := w.ctx.Deadline(); ok && deadline.Before(began.Add(commitTimeout)) {
			return deadline.Add(grace)
		}
		return began.Add(commitTimeout)
	}
	for len(writes) > 0 {
		first := slices.Index(writes, slices.MinFunc(writes, func(a, b *write) int { return due(a).Compare(due(b)) }))
		select {
		case err := <-done:
			answer(writes, refusals, db.judgeCommit(err, durable))
			return
		case <-time.After(time.Until(due(writes[first]))):
			answer(writes[first:first+1], refusals[first:], db.judgeCommit(context.DeadlineExceeded, durable))
			writes, refusals = slices.Delete(writes, first, first+1), slices.Delete(refusals, first, first+1)
		}
	}
}

// judgeCommit returns what the end of a commit means for those whose writes were in it.
func (db *database) judgeCommit(err error, durable bool) error {
	if err != nil {
		db.health.failed(err)
		if db.rolledBack(err) {
			return err
		}
		return fmt.Errorf("%w: %w", storage.ErrCommitUnknown, err)
	}
	db.health.committed()
	if !durable {
		return nil
	}
	// The commit is worth nothing if it went to a file that nobody else can see.
	if err := db.files.verify(); err != nil {
		return fmt.Errorf("%w: %w", storage.ErrCommitUnknown, err)
	}
	return nil
}

// errCommitOfOthers is for a write that was refused on grounds that may not have been saved.
var errCommitOfOthers = errors.New("the store did not confirm the changes made at the same time")

func answer(writes []*write, refusals []error, commitErr error) {
	for i, w := range writes {
		switch {
		case refusals[i] == nil:
			w.result <- commitErr
		case commitErr == nil:
			w.result <- refusals[i]
		default:
			w.result <- errCommitOfOthers
		}
	}
}
