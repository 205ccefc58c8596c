package executor

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/ledger"
)

// keepDirect is how long the outcome of a slow call without approval waits for its caller.
const keepDirect = 5 * time.Minute

// direct runs a call that needs no approval. It enters the store only if it is
// still running when the caller must be answered.
func (c *call) direct(ctx context.Context) Reply {
	switch open, err := c.findAdopted(ctx); {
	case err == nil:
		return c.await(ctx, open)
	case !errors.Is(err, ledger.ErrNotFound): // It may be running already.
		return Reply{Err: c.storeError(ctx, err)}
	}
	if err := c.takeLimits(ctx); err != nil {
		return Reply{Err: err}
	}
	if ctx.Err() != nil {
		return Reply{Err: c.cancelled()}
	}

	f := c.launch(ctx, c.Call)
	// A quick tool ends within its first turn, and then needs no timer.
	runtime.Gosched()
	select {
	case <-f.landed:
		return Reply{Result: f.result, Err: f.err}
	default:
	}
	deadline, stop := c.deadline()
	defer stop()
	select {
	case <-f.landed:
	case <-c.lastMoment().Done():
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

// privateRun reports whether the call's run ends with its connection.
func (c *call) privateRun() bool { return c.req.RunID == "" && c.req.Session != "" }

// lastMoment ends when a shutdown stops waiting for the tool. In a private run
// that is soon, since no later call could collect the outcome.
func (c *call) lastMoment() context.Context {
	if c.privateRun() {
		return c.e.graceOver
	}
	return c.e.aborted
}

// findAdopted returns the identical call that an earlier caller left running, or [ledger.ErrNotFound].
func (c *call) findAdopted(ctx context.Context) (*ledger.Call, error) {
	// Most calls are spared the look: in a store or a run that no other process
	// can reach, there is only what this executor has adopted.
	if !c.e.adopted.Load() && (c.privateRun() || !c.e.shared) {
		return nil, ledger.ErrNotFound
	}
	key := c.directKey()
	find := func(ctx context.Context) (*ledger.Call, error) { return c.e.worker.Find(ctx, key) }
	if !c.plan.ReadOnly && !c.plan.Idempotent {
		return c.locate(ctx, find)
	}
	// A tool that is safe to repeat can do without the store.
	ctx, cancel := context.WithTimeout(ctx, briefStep)
	defer cancel()
	if open, err := c.locate(ctx, find); err == nil {
		return open, nil
	}
	return nil, ledger.ErrNotFound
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
	open, err := e.worker.Adopt(step, ledger.Proposal{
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
	c.supervise(c.lastMoment(), f, open)
	return Reply{Err: c.callAgain(open)}
}
