package sqlstore

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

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
	// alone keeps other writes out of its transaction.
	alone bool
	// result gets one value, once run will not be called again.
	result chan error
}

// A writeQueue holds the writes that no transaction has taken.
type writeQueue struct {
	mu      sync.Mutex
	waiting []*write
	// served says that a goroutine is taking writes.
	served bool
}

func (db *database) Write(
	ctx context.Context, durable bool, fn func(storage.Tx) error, expected ...storage.Query,
) error {
	run := func(set *workingSet) error { return fn(set) }
	return db.await(ctx, &write{durable: durable, expected: expected, run: run})
}

// write gives fn a transaction of its own, which is rolled back if fn fails.
func (db *database) write(ctx context.Context, durable bool, fn func(*transaction) error) error {
	run := func(set *workingSet) error { return set.note(fn(set.t)) }
	return db.await(ctx, &write{durable: durable, run: run, alone: true})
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
			w.result <- context.Cause(ctx)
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
		writes := db.queue.take()
		if len(writes) == 0 {
			return
		}
		db.queue.putBack(db.transact(writes))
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

// take returns the writes of the next transaction. If there are none, the queue is no longer served.
func (q *writeQueue) take() []*write {
	q.mu.Lock()
	defer q.mu.Unlock()
	count := min(len(q.waiting), maxGroup)
	if i := slices.IndexFunc(q.waiting[:count], func(w *write) bool { return w.alone }); i >= 0 {
		count = max(i, 1)
	}
	taken := slices.Clone(q.waiting[:count])
	q.waiting = slices.Delete(q.waiting, 0, count)
	q.served = count > 0
	return taken
}

// putBack makes writes the first in the queue again, unless their callers have stopped waiting.
func (q *writeQueue) putBack(writes []*write) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, w := range slices.Backward(writes) {
		if w.ctx.Err() != nil {
			w.result <- context.Cause(w.ctx)
		} else {
			q.waiting = slices.Insert(q.waiting, 0, w)
		}
	}
}
