package calls

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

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

// Decide records the port's decision, as [Store.Review] does a person's.
func (w *Worker) Decide(ctx context.Context, id string, d approval.Decision) error {
	_, err := w.step(ctx, id, durable, func(c *Call, tx storage.Tx) error { return c.decideChecked(tx, d) })
	return err
}

// Defer leaves to people a request that the port would not decide.
func (w *Worker) Defer(ctx context.Context, id string) error {
	_, err := w.step(ctx, id, durable, func(c *Call, _ storage.Tx) error {
		if c.State != Pending {
			return &StateError{c}
		}
		c.Inbox, c.record.Inbox = true, true
		c.release()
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

// ArgumentsToRun returns the arguments that were approved: the reviewer's edit, or else the caller's.
func (w *Worker) ArgumentsToRun(ctx context.Context, approved *Call) (json.RawMessage, error) {
	if approved.Edited() {
		return approved.Decision.EditedArguments, nil
	}
	loaded := *approved // Snapshots are shared between goroutines.
	err := loaded.needPayload(w.store.reader(ctx))
	return loaded.Arguments, err
}

// A Start is one attempt to start an approved call.
type Start struct {
	// ID is new for each attempt.
	ID string
	// Invocation is that of the caller who is waiting.
	Invocation string
	Meters     []Meter
}

// Start spends the call's approval, takes from the meters and takes the lease: all of it durably,
// or none of it. The tool may run only if Start returns nil. After [storage.ErrCommitUnknown], call
// [Worker.UndoStart].
func (w *Worker) Start(ctx context.Context, id string, start Start) (*Call, error) {
	return w.step(ctx, id, durable, func(c *Call, tx storage.Tx) error {
		if !c.BelongsTo(start.Invocation) {
			return &StateError{c}
		}
		countedBefore := c.record.StartID != ""
		if err := c.start(w.id, start.ID); err != nil || countedBefore {
			return err
		}
		return take(tx, start.Meters)
	})
}

// UndoStart gives the approval back if the attempt with startID was recorded after all. It is for
// the worker that made the attempt and launched nothing, since nobody else can know that.
func (w *Worker) UndoStart(ctx context.Context, id, startID string) error {
	_, err := w.step(ctx, id, durable, func(c *Call, _ storage.Tx) error {
		if c.record.StartID == startID && (c.State == Running || c.Blocks()) {
			c.undoStart()
		}
		return nil
	})
	return err
}

// Finish records the outcome of a started call. This worker's own watches hear
// of it even if the store does not.
func (w *Worker) Finish(ctx context.Context, started *Call, o Outcome) error {
	_, err := w.step(ctx, started.ID, durable, func(c *Call, _ storage.Tx) error { return c.finish(o) })
	var late *StateError
	if err != nil && !errors.As(err, &late) {
		unrecorded := *started
		unrecorded.record.Events = slices.Clone(started.record.Events)
		unrecorded.end(Done, &o)
		unrecorded.syncRow()
		w.publish(&unrecorded)
	}
	return err
}

// Handover notes that a finished call's outcome is about to be written to a caller of the
// invocation, or returns [ErrTakenOver]. Until [Worker.Delivered], an identical call must wait,
// since it cannot tell whether it is that caller's retry or its next call.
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
