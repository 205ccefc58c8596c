package calls

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// A Role is why a call is watched. The worker keeps the role alive in the store
// for as long as the watch lasts.
type Role int

// The roles.
const (
	// Observer only listens.
	Observer Role = iota
	// Waiter is a caller that has joined.
	Waiter
	// Holder has the lease.
	Holder
)

// A Watch follows one call.
type Watch struct {
	// C holds the call's latest snapshot, once that differs from the last.
	C <-chan *Call

	worker  *Worker
	id      string
	role    Role
	updates chan *Call
	// seen and seenAt are guarded by the worker's mutex.
	seen   status
	seenAt time.Time
}

// Watch follows a call from the snapshot c until [Watch.Stop].
func (w *Worker) Watch(c *Call, role Role) *Watch {
	updates := make(chan *Call, 1)
	watch := &Watch{C: updates, worker: w, id: c.ID, role: role, updates: updates}
	watch.seen, watch.seenAt = statusOf(c.row), c.ReadAt
	w.mu.Lock()
	w.watches[c.ID] = append(w.watches[c.ID], watch)
	w.mu.Unlock()
	w.poller.wake()
	w.renewer.wake()
	return watch
}

// Stop ends the watch.
func (watch *Watch) Stop() {
	w := watch.worker
	w.mu.Lock()
	defer w.mu.Unlock()
	w.watches[watch.id] = slices.DeleteFunc(w.watches[watch.id], func(other *Watch) bool { return other == watch })
	if len(w.watches[watch.id]) == 0 {
		delete(w.watches, watch.id)
	}
}

// hasWaiter reports whether a caller of this worker is waiting for the call.
func (w *Worker) hasWaiter(id string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.watches[id], func(watch *Watch) bool { return watch.role == Waiter })
}

// isNew reports whether row says something that the watch has not seen. Rows
// can arrive out of order, and an end is never taken back.
func (watch *Watch) isNew(row storage.Call) bool {
	now := statusOf(row)
	switch {
	case now == watch.seen:
		return false
	case now.state.Open() != watch.seen.state.Open():
		return !now.state.Open()
	case now.revision != watch.seen.revision:
		return now.revision > watch.seen.revision
	}
	return !row.ReadAt.Before(watch.seenAt)
}

func (w *Worker) publish(c *Call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, watch := range w.watches[c.ID] {
		if !watch.isNew(c.row) {
			continue
		}
		watch.seen, watch.seenAt = statusOf(c.row), c.ReadAt
		select {
		case <-watch.updates:
		default:
		}
		watch.updates <- c
	}
}

// poll publishes the watched calls that others, or time, have changed. It keeps
// quiet about errors: renew reports an outage, and less often.
func (w *Worker) poll(ctx context.Context) (more bool) {
	w.mu.Lock()
	ids := slices.Collect(maps.Keys(w.watches))
	w.mu.Unlock()
	if len(ids) == 0 {
		w.pollPace.note(0, false)
		return false
	}
	rows, _ := w.store.db.Calls(ctx, storage.Query{IDs: ids, Detail: storage.ColumnsOnly})

	changed := map[storage.Detail][]string{}
	w.mu.Lock()
	for _, row := range rows {
		if !slices.ContainsFunc(w.watches[row.ID], func(watch *Watch) bool { return watch.isNew(row) }) {
			continue
		}
		detail := storage.WithBody
		if State(row.State) == Approved { // Its caller is about to need the arguments.
			detail = storage.WithPayload
		}
		changed[detail] = append(changed[detail], row.ID)
	}
	w.mu.Unlock()

	foundSteps := false
	for _, detail := range []storage.Detail{storage.WithPayload, storage.WithBody} {
		if len(changed[detail]) == 0 {
			continue
		}
		rows, _ = w.store.db.Calls(ctx, storage.Query{IDs: changed[detail], Detail: detail})
		for _, row := range rows {
			w.publish(decode(row))
			foundSteps = true
		}
	}
	w.pollPace.note(len(ids), foundSteps)
	return true
}

// renew shows that this worker's holders and waiters are alive.
func (w *Worker) renew(ctx context.Context) (more bool) {
	ids := map[Role][]string{}
	w.mu.Lock()
	for id, watches := range w.watches {
		for _, watch := range watches {
			ids[watch.role] = append(ids[watch.role], id)
		}
	}
	w.mu.Unlock()
	if len(ids) == 0 {
		return false
	}
	err := w.store.db.Renew(ctx, ids[Holder], ids[Waiter], leaseTime)
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		w.logger.Warn("cannot renew the leases of open calls", "error", err)
	}
	return true
}
