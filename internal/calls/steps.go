package calls

import (
	"context"
	"errors"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// step is [Store.update] for a worker, whose own watches hear of it at once.
func (w *Worker) step(ctx context.Context, id string, sync bool, change change) (*Call, error) {
	c, err := w.store.update(ctx, id, sync, change)
	var late *StateError
	if err == nil || errors.As(err, &late) {
		w.publish(c)
	}
	return c, err
}

// Ask takes the lease on a pending request, for as long as the port is asked.
func (w *Worker) Ask(ctx context.Context, id string) (*Call, error) {
	return w.step(ctx, id, relaxed, func(c *Call, tx storage.Tx) error {
		if c.State != Pending || c.Inbox || c.Leased() {
			return &StateError{c}
		}
		if err := c.needPayload(tx.Calls); err != nil {
			return err
		}
		c.lease(w.id, leaseTime)
		return nil
	})
}

// Release gives up the lease from [Worker.Ask], so that another worker asks.
func (w *Worker) Release(ctx context.Context, id string) error {
	_, err := w.step(ctx, id, relaxed, func(c *Call, _ storage.Tx) error {
		if c.State == Pending && c.record.Owner == w.id {
			c.release()
		}
		return nil
	})
	return err
}

// Decide records the decision of a port, which is nobody in particular and makes no grant.
// redact is for its edit, and may be nil.
func (w *Worker) Decide(ctx context.Context, id string, d approval.Decision, redact Redactor) error {
	d = approval.Decision{
		Approved: d.Approved, Reason: d.Reason, EditedArguments: d.EditedArguments, DecidedBy: d.DecidedBy,
		Unverified: true,
	}
	// Validation may be slow, and every writer waits for a transaction.
	if d.EditedArguments != nil {
		request, err := first(w.store.db.Calls(ctx, storage.Query{IDs: []string{id}, Detail: storage.WithPayload}))
		if err != nil {
			return err
		}
		if request.State != Pending {
			return &StateError{request}
		}
		d.EditedArguments, err = request.prepareEdit(ctx, d)
		if err != nil {
			return err
		}
	}
	_, err := w.step(ctx, id, durable, func(c *Call, tx storage.Tx) error {
		if c.State != Pending || c.Inbox {
			return &StateError{c}
		}
		if err := c.needPayload(tx.Calls); err != nil {
			return err
		}
		return c.vote(ballot{Decision: d, redact: redact})
	})
	return err
}

// Defer leaves to people a request that the port would not decide.
func (w *Worker) Defer(ctx context.Context, id string) error {
	_, err := w.step(ctx, id, durable, func(c *Call, _ storage.Tx) error {
		if c.State != Pending {
			return &StateError{c}
		}
		c.leaveToPeople()
		return nil
	})
	return err
}

// Refuse ends with o a call that cannot run, if it is still in the state from.
func (w *Worker) Refuse(ctx context.Context, id string, from State, o Outcome) (*Call, error) {
	return w.step(ctx, id, durable, func(c *Call, _ storage.Tx) error {
		if c.State != from {
			return &StateError{c}
		}
		return c.refuse(o)
	})
}

// WithPayload returns a snapshot with its arguments and view.
func (w *Worker) WithPayload(ctx context.Context, c *Call) (*Call, error) {
	loaded := *c // Snapshots are shared between goroutines.
	return &loaded, loaded.needPayload(w.store.reader(ctx))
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

// Handover notes that a finished call's outcome is about to be written to a caller of the
// invocation, or returns [ErrTakenOver]. Until [Worker.Delivered], an identical call must wait,
// since it cannot tell whether it is that caller's retry or its next call.
//
// It must not be merged into [Worker.Finish]. A retry that arrives while that step waits for the
// store would then count as the next call, and the tool would run again.
func (w *Worker) Handover(ctx context.Context, id, invocation string) error {
	_, err := w.step(ctx, id, relaxed, func(c *Call, _ storage.Tx) error {
		if !c.BelongsTo(invocation) {
			return ErrTakenOver
		}
		if !c.State.Open() {
			c.lease(w.id, handoverTime)
		}
		return nil
	})
	return err
}

// Delivered ends a handover, and the caller's wait. An outcome that was not written is kept for
// the next identical call.
func (w *Worker) Delivered(ctx context.Context, id string, written bool) error {
	_, err := w.step(ctx, id, relaxed, func(c *Call, _ storage.Tx) error {
		c.row.Live = c.row.Live && !written
		c.addWaiters(-1)
		c.keepClaim(GivesUp)
		if !c.State.Open() {
			c.release()
		}
		return nil
	})
	return err
}
