package executor

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
)

// keepDirect is how long the outcome of a slow call without approval waits for its caller.
const keepDirect = 5 * time.Minute

// direct runs a call that needs no approval. It enters the store only if it is
// still running when the caller must be answered.
func (c *call) direct(ctx context.Context) Reply {
	open, err := c.findAdopted(ctx)
	if !errors.Is(err, calls.ErrNotFound) { // After a failure too, since it may be running already.
		return c.await(ctx, open, err)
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

// findAdopted returns the identical call that an earlier caller left running, or [calls.ErrNotFound].
func (c *call) findAdopted(ctx context.Context) (*calls.Call, error) {
	// Most calls are spared the look: in a store or a run that no other process
	// can reach, there is only what this executor has stored.
	if !c.e.hasStored.Load() && (c.privateRun() || !c.e.shared) {
		return nil, calls.ErrNotFound
	}
	if !c.plan.ReadOnly && !c.plan.Idempotent {
		return c.locate(ctx, c.proposal(false), c.e.worker.Join)
	}
	// A tool that is safe to repeat can do without the store.
	ctx, cancel := context.WithTimeout(ctx, briefStep)
	defer cancel()
	open, err := c.locate(ctx, c.proposal(false), c.e.worker.Join)
	if err != nil && !isUncounted(err) {
		return nil, calls.ErrNotFound
	}
	return open, err
}

// adopt puts a running call in the store, where the caller's retry will find it.
func (c *call) adopt(ctx context.Context, f *flight) Reply {
	e := c.e
	e.hasStored.Store(true)
	step, cancel := c.stepContext(context.WithoutCancel(ctx))
	defer cancel()
	givenUp := c.outOfTime()
	open, err := e.worker.Adopt(step, c.proposal(false), time.Since(c.received), c.leaving(givenUp))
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
	answer := c.callAgain(open)
	answer.GivenUp = givenUp
	return Reply{Err: answer}
}
