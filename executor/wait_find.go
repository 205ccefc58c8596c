package executor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
)

// undecidedPause is how soon the store is asked again whether a request is a new call or a retry.
const undecidedPause = 100 * time.Millisecond

// proposal describes the call to the store. reviewed says that it needs approval.
func (c *call) proposal(reviewed bool) calls.Proposal {
	canonical := c.Arguments.Canonical()
	p := calls.Proposal{
		Request: approval.Request{ID: newID(), CallID: c.ID, RunID: c.RunID, Caller: c.Caller, Tool: c.Tool},
		// A run that is only the hour is left out, since it could turn between a call and its retry.
		Identity: calls.Identity{
			Name: c.e.opts.Name, Tool: c.Tool, Caller: c.Caller,
			Run: c.req.RunID, Session: c.req.Session, Arguments: string(canonical),
		},
		Validity: c.plan.validity, Invocation: c.req.Invocation, Keep: keepDirect,
	}
	if reviewed {
		p.Reviewed, p.Inbox, p.Keep = true, c.e.inbox, c.e.opts.Expires
		p.Arguments, p.Schema = c.Arguments.JSON, c.plan.Input.Declared()
		p.SameArguments = func(stored json.RawMessage) bool {
			prepared, err := c.plan.Input.Prepare(stored)
			return err == nil && bytes.Equal(prepared.Canonical(), canonical)
		}
	}
	return p
}

// A finder is [calls.Worker.Join] or [calls.Worker.Open].
type finder func(context.Context, calls.Proposal) (*calls.Call, error)

// locate returns what find makes of p. It keeps asking while the store cannot tell whether p is a
// new call or a retry, and returns a [*calls.UndecidedError] only when the time is up.
func (c *call) locate(ctx context.Context, p calls.Proposal, find finder) (*calls.Call, error) {
	ctx, cancel := c.stepContext(ctx)
	defer cancel()
	var undecided *calls.UndecidedError
	for {
		open, err := find(ctx, p)
		if !errors.As(err, &undecided) {
			if err != nil && undecided != nil && ctx.Err() != nil && open == nil {
				return nil, undecided
			}
			return open, err
		}
		p.UndecidedSince = undecided.Since
		watch := c.e.worker.Watch(undecided.Call, calls.Observer)
		select {
		case <-watch.C:
		case <-time.After(undecidedPause):
		case <-ctx.Done():
		}
		watch.Stop()
		if ctx.Err() != nil {
			return nil, undecided
		}
	}
}

// joinOrRefuse serves a request for which the server has no room, if it is the retry of a stored
// call. That call needs no more room, and its caller must not be told that it did not run.
func (c *call) joinOrRefuse(ctx context.Context, reviewed bool, noRoom *Error) Reply {
	open, err := c.locate(ctx, c.proposal(reviewed), c.e.worker.Join)
	if errors.Is(err, calls.ErrNotFound) {
		return Reply{Err: noRoom}
	}
	return c.await(ctx, open, err)
}

// resume waits for the call that a token names.
func (c *call) resume(ctx context.Context) Reply {
	step, cancel := c.stepContext(ctx)
	defer cancel()
	open, err := c.e.worker.Resume(step, c.req.Resume, calls.Proposal{
		Request:    approval.Request{Caller: c.Caller, Tool: c.Tool},
		Identity:   calls.Identity{Name: c.e.opts.Name, Run: c.req.RunID},
		Invocation: c.req.Invocation,
	})
	switch {
	case errors.Is(err, calls.ErrNotFound):
		return Reply{Err: newError(OutcomeUnknown, "There is no record of that call of %s for this caller and run. "+
			"Check whether it took effect before you call it again.", c.Tool)}
	case errors.Is(err, calls.ErrTakenOver):
		return Reply{Err: c.takenOverError(open)}
	}
	return c.await(ctx, open, err)
}

func isUncounted(err error) bool {
	_, uncounted := errors.AsType[*calls.UncountedError](err)
	return uncounted
}
