package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// This file takes a group of writes through one transaction. No write is answered before the commit, not even
// with a refusal, since that may rest on what an earlier write of the group has done.

const (
	// commitTimeout bounds a commit whose context has no earlier deadline.
	commitTimeout = 5 * time.Second
	// rollbackTimeout bounds a rollback, for which every later write of the process waits.
	rollbackTimeout = time.Second
	// grace is how long a transaction may go on after the caller of a write that it has run stops waiting.
	// Giving up at once would undo the others' work, and under overload every time.
	grace = 50 * time.Millisecond
	// beginGrace is the same for a transaction that has run nothing, and so holds no caller who wants to leave.
	beginGrace = time.Second
)

// durableKey is the context key that tells a connection whether the transaction
// that it begins is durable. database/sql has no option for that.
type durableKey struct{}

// transact runs and answers the first writes of group. The rest stay in the queue.
func (db *database) transact(group []*write) {
	durable := slices.ContainsFunc(group, func(w *write) bool { return w.durable })
	ctx, abort := context.WithCancel(context.WithValue(withoutWaitLimit(context.Background()), durableKey{}, durable))
	defer abort()

	beginning := &callerWatch{grace: beginGrace, abort: abort}
	defer beginning.stop()
	for _, w := range group {
		beginning.add(w)
	}
	tx, err := db.begin(ctx, durable)
	if err != nil {
		if beginning.stop() {
			db.failToBegin(group, err)
		}
		return
	}
	defer rollBack(tx, abort)
	set := newWorkingSet(&transaction{db: db, ctx: ctx, tx: tx})
	set.err = db.files.waitForReaders(ctx, tx)
	set.readExpected(group)
	if !beginning.stop() {
		return
	}
	if set.err != nil && len(group) > 1 {
		db.queue.retryInHalves(db.queue.withdrawAll(group))
		return
	}

	running := &callerWatch{grace: grace, abort: abort}
	writes, refusals := db.runSome(set, group, running)
	// A commit cut short leaves its outcome in doubt, so from here on only deadlines count.
	isAborted := !running.stop()
	switch {
	case isAborted || set.err != nil && len(writes) > 1:
		db.queue.retryInHalves(writes)
	case set.err != nil && len(writes) == 1:
		writes[0].result <- set.err
	case !slices.Contains(refusals, nil):
		answer(writes, refusals, nil)
	default:
		db.commit(tx, durable, writes, refusals)
		abort() // The commit may have stalled, and the deferred rollback is not to wait for it at all.
	}
}

// rollBack does nothing after a commit. If PostgreSQL does not answer in time, it calls abort, which cancels the
// transaction's context, and so makes the driver close the connection.
func rollBack(tx *sql.Tx, abort func()) {
	giveUp := time.AfterFunc(rollbackTimeout, abort)
	defer giveUp.Stop()
	_ = tx.Rollback() // If it fails, the connection is lost, and the transaction with it.
}

// runSome runs writes until the time is up, a caller leaves or the database fails, and sends what they wrote to
// the database. It returns them with the error of each.
func (db *database) runSome(set *workingSet, group []*write, watch *callerWatch) (writes []*write, refusals []error) {
	began := time.Now()
	for _, w := range group {
		if !db.queue.withdraw(w) {
			continue
		}
		if w.ctx.Err() != nil {
			w.result <- context.Cause(w.ctx)
			continue
		}
		watch.add(w)
		writes, refusals = append(writes, w), append(refusals, set.run(w))
		if set.err != nil || watch.callerLeft.Load() || time.Since(began) >= db.runTime {
			break
		}
	}
	set.flush()
	return writes, refusals
}

func (db *database) begin(ctx context.Context, durable bool) (tx *sql.Tx, err error) {
	pool := db.relaxed
	if durable {
		pool = db.durable
	}
	err = db.retryBusy(ctx, func() (err error) {
		tx, err = pool.BeginTx(ctx, nil)
		if ctx.Err() == nil {
			db.queue.lockedOut.Store(db.busy(err))
		}
		return err
	})
	return tx, err
}

func (db *database) failToBegin(group []*write, err error) {
	db.health.failed(err)
	for _, w := range db.queue.withdrawAll(group) {
		w.result <- err
	}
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
