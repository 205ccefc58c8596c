package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// This file queues a process's writes. Those that arrive while one transaction commits share the next, and
// so share its lock, its queries and its wait for the disk.

// maxGroup bounds how long one transaction keeps other processes from writing.
const maxGroup = 128

// A write is one caller's part of a transaction.
type write struct {
	ctx      context.Context
	durable  bool
	expected []storage.Query
	run      func(*workingSet) error
	// groupLimit is the most writes that its transaction may have.
	groupLimit int
	// result gets one value, once run will not be called again.
	result chan error
}

// A writeQueue holds the writes that have not begun to run. Until then, a caller can leave at once.
type writeQueue struct {
	mu      sync.Mutex
	waiting []*write
	// served says that a goroutine is taking writes.
	served bool
	// lockedOut says that the goroutine is waiting for another process.
	lockedOut atomic.Bool
}

func (db *database) Write(
	ctx context.Context, durable bool, fn func(storage.Tx) error, expected ...storage.Query,
) error {
	run := func(set *workingSet) error { return fn(set) }
	return db.await(ctx, &write{durable: durable, expected: expected, run: run, groupLimit: maxGroup})
}

// write gives fn a transaction of its own, which is rolled back if fn fails.
func (db *database) write(ctx context.Context, durable bool, fn func(*transaction) error) error {
	run := func(set *workingSet) error { return set.note(fn(set.t)) }
	return db.await(ctx, &write{durable: durable, run: run, groupLimit: 1})
}

func (db *database) await(ctx context.Context, w *write) (err error) {
	ctx, wait := limitWait(ctx)
	defer wait.end()
	w.ctx, w.result = ctx, make(chan error, 1)
	if db.queue.add(w) {
		go db.serveQueue()
	}
	select {
	case err = <-w.result:
	case <-ctx.Done():
		if db.queue.withdraw(w) {
			w.result <- db.queue.explainWait(context.Cause(ctx))
		}
		err = <-w.result // A transaction that has the write is watching its context.
	}
	if errors.Is(err, context.DeadlineExceeded) {
		db.health.failed(err)
	}
	return err
}

func (db *database) serveQueue() {
	for {
		db.queue.gather()
		group := db.queue.nextGroup()
		if len(group) == 0 {
			return
		}
		db.transact(group)
	}
}

// gather lets the goroutines that are ready to run add their writes first. On one processor, as on stdio, none
// has run during the last commit, and each write would get a transaction of its own.
func (q *writeQueue) gather() {
	for before := -1; before < q.length() && before < maxGroup; {
		before = q.length()
		runtime.Gosched()
	}
}

func (q *writeQueue) length() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting)
}

// add reports whether the caller must start a goroutine that serves the queue.
func (q *writeQueue) add(w *write) (mustServe bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, w)
	mustServe, q.served = !q.served, true
	return mustServe
}

// withdraw reports whether w was still waiting.
func (q *writeQueue) withdraw(w *write) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.waiting, w)
	if i >= 0 {
		q.waiting = slices.Delete(q.waiting, i, i+1)
	}
	return i >= 0
}

// withdrawAll returns those of the writes that were still waiting.
func (q *writeQueue) withdrawAll(writes []*write) []*write {
	return slices.DeleteFunc(slices.Clone(writes), func(w *write) bool { return !q.withdraw(w) })
}

// explainWait adds to the error of a write that never got its turn.
func (q *writeQueue) explainWait(err error) error {
	if q.lockedOut.Load() {
		return fmt.Errorf("%w: %w", errLocked, err)
	}
	return err
}

// nextGroup returns the writes that the next transaction may withdraw and run. If there are none, the queue is
// no longer served.
func (q *writeQueue) nextGroup() []*write {
	q.mu.Lock()
	defer q.mu.Unlock()
	count, limit := 0, maxGroup
	for _, w := range q.waiting {
		limit = min(limit, w.groupLimit)
		if count >= limit {
			break
		}
		count++
	}
	q.served = count > 0
	if !q.served {
		q.lockedOut.Store(false)
	}
	return slices.Clone(q.waiting[:count])
}

// retryInHalves puts the writes of a failed transaction first in the queue again, unless their callers have left.
// Their groups shrink until the write that is at fault, or too slow, harms no other.
func (q *writeQueue) retryInHalves(writes []*write) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, w := range slices.Backward(writes) {
		if w.ctx.Err() != nil {
			w.result <- context.Cause(w.ctx)
			continue
		}
		w.groupLimit = (len(writes) + 1) / 2
		q.waiting = slices.Insert(q.waiting, 0, w)
	}
}
