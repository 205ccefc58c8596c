package executor

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/store"
)

// keepDirect is how long the outcome of a slow call without approval waits for its caller.
const keepDirect = 5 * time.Minute

// direct runs a call that needs no approval. It enters the store only if it is
// still running when the caller must be answered.
func (c *call) direct(ctx context.Context) Reply {
	if c.mayBeOpen() {
		key := c.directKey()
		open, err := c.locate(ctx, func(ctx context.Context) (*store.Call, error) { return c.e.worker.Find(ctx, key) })
		switch {
		case err == nil:
			return c.await(ctx, open)
		case errors.Is(err, store.ErrNotFound):
		case !c.plan.ReadOnly && !c.plan.Idempotent: // It may be running already.
			return Reply{Err: c.storeError(ctx, err)}
		}
	}
	if err := c.takeLimits(ctx); err != nil {
		return Reply{Err: err}
	}
	if ctx.Err() != nil {
		return Reply{Err: c.cancelled()}
	}

	f := c.launch(ctx, c.Call)
	deadline, stop := c.deadline()
	defer stop()
	select {
	case <-f.landed:
	case <-c.e.graceOver.Done():
		f.cancel()
		<-f.landed
	case <-ctx.Done():
		f.cancel()
		return Reply{Err: c.cancelled()}
	case <-deadline:
		return c.adopt(ctx, f)
	}
	return Reply{Result: f.result, Err: f.err}
}

// mayBeOpen spares most calls a look in the store: in a store or a run that no
// other process can reach, there is only what this executor has adopted.
func (c *call) mayBeOpen() bool {
	privateRun := c.req.RunID == "" && c.req.Session != ""
	return c.e.adopted.Load() || (c.e.shared && !privateRun)
}

// directKey leaves out a run that is only the hour, which could turn between a call and its retry.
func (c *call) directKey() string {
	return digest("direct", c.plan.definition, c.Caller, cmp.Or(c.req.RunID, c.req.Session), string(c.Arguments.Canonical()))
}

// adopt puts a running call in the store, where the caller's retry will find it.
func (c *call) adopt(ctx context.Context, f *flight) Reply {
	e := c.e
	e.adopted.Store(true)
	step, cancel := c.storeContext(context.WithoutCancel(ctx))
	defer cancel()
	open, err := e.worker.Adopt(step, store.Proposal{
		Request: approval.Request{ID: newID(), CallID: c.ID, RunID: c.RunID, Caller: c.Caller, Tool: c.Tool},
		Name:    e.opts.Name, Key: c.directKey(), Definition: c.plan.definition, Keep: keepDirect,
	}, time.Since(c.received))
	if err != nil {
		select {
		case <-f.landed:
			return Reply{Result: f.result, Err: f.err}
		default:
		}
		// No retry could join the call, so it must not go on unseen.
		f.cancel()
		unknown := c.unknownError()
		unknown.cause = err
		return Reply{Err: unknown}
	}
	c.supervise(f, open, e.graceOver)
	return Reply{Err: c.callAgain(open)}
}
