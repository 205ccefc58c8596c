package ledger

import (
	"context"
	"errors"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/storage"
)

// step is [Store.update] for a worker, whose own watches hear of it at once.
func (w *Worker) step(ctx context.Context, id string, sync bool, change func(*Call, storage.Tx) error) (*Call, error) {
	c, err := w.store.update(ctx, id, sync, change)
	var late *StateError
	if err == nil || errors.As(err, &late) {
		w.publish(c)
	}
	return c, err
}

// Join counts one more caller as waiting for the call.
func (w *Worker) Join(ctx context.Context, id string) (*Call, error) {
	return w.step(ctx, id, relaxed, func(c *Call, _ storage.Tx) error {
		c.addWaiters(1)
		return nil
	})
}

// Leave undoes [Worker.Join]. A running call that needed no approval is revoked
// when its last caller gives up.
func (w *Worker) Leave(ctx context.Context, id string, gaveUp bool) error {
	_, err := w.step(ctx, id, relaxed, func(c *Call, _ storage.Tx) error {
		c.addWaiters(-1)
		if gaveUp && !c.Waiting && !c.Reviewed() && c.State == Running {
			c.withdraw()
		}
		return nil
	})
	return err
}

// Ask takes the lease on a pending request, for as long as the port is asked.
func (w *Worker) Ask(ctx context.Context, id string) (*Call, error) {
	return w.step(ctx, id, relaxed, func(c *Call, _ storage.Tx) error {
		if c.State != Pending || c.Leased() {
			return &StateError{c}
		}
		c.lease(w.id, leaseTime)
		return nil
	})
}

// Release gives up the lease from [Worker.Ask], so that another worker asks.
func (w *Worker) Release(ctx context.Context, id string) error {
	_, err := w.step(ctx, id, relaxed, func(c *Call, _ storage.Tx) error {
		if c.State == Pending && c.books.Owner == w.id {
			c.release()
		}
		return nil
	})
	return err
}

// Decide records the port's decision, as [Store.Review] does a person's.
func (w *Worker) Decide(ctx context.Context, id string, d approval.Decision) error {
	_, err := w.step(ctx, id, durable, func(c *Call, _ storage.Tx) error { return c.decideChecked(d) })
	return err
}

// Refuse ends with o a call that cannot run, if it is still in the state from.
func (w *Worker) Refuse(ctx context.Context, id string, from State, o Outcome) error {
	_, err := w.step(ctx, id, durable, func(c *Call, _ storage.Tx) error {
		if c.State != from {
			return &StateError{c}
		}
		return c.refuse(o)
	})
	return err
}

// Start spends the call's approval, takes from the meters and takes the lease:
// all of it durably, or none of it. The tool may run only if Start returns nil.
func (w *Worker) Start(ctx context.Context, id string, meters []Meter) (*Call, error) {
	return w.step(ctx, id, durable, func(c *Call, tx storage.Tx) error {
		if err := c.start(w.id); err != nil {
			return err
		}
		return take(tx, meters)
	})
}

// Finish records the outcome of a started call. This worker's own watches hear
// of it even if the store does not.
func (w *Worker) Finish(ctx context.Context, started *Call, o Outcome) error {
	_, err := w.step(ctx, started.ID, durable, func(c *Call, _ storage.Tx) error { return c.finish(o) })
	var late *StateError
	if err != nil && !errors.As(err, &late) {
		unrecorded := *started
		unrecorded.end(Done, &o)
		unrecorded.syncRow()
		w.publish(&unrecorded)
	}
	return err
}

// Handover notes that a finished call's outcome is about to be written to a
// caller. Until [Worker.Delivered], an identical call must wait, since it cannot
// tell whether it is that caller's retry or its next call.
func (w *Worker) Handover(ctx context.Context, id string) error {
	_, err := w.step(ctx, id, relaxed, func(c *Call, _ storage.Tx) error {
		if !c.State.Open() {
			c.lease(w.id, handoverTime)
		}
		return nil
	})
	return err
}

// Delivered ends a handover. An outcome that was not written is kept for the
// next identical call.
func (w *Worker) Delivered(ctx context.Context, id string, written bool) error {
	_, err := w.step(ctx, id, relaxed, func(c *Call, _ storage.Tx) error {
		c.row.Live = c.row.Live && !written
		if !c.State.Open() {
			c.release()
		}
		return nil
	})
	return err
}
