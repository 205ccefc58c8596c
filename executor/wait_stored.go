package executor

import (
	"context"
	"errors"

	"github.com/mcptools/mcp-tools/internal/calls"
)

// await waits for the stored call that a search came up with, until the call ends or the caller
// must be answered. err is the search's error.
func (c *call) await(ctx context.Context, open *calls.Call, err error) Reply {
	counted := err == nil
	if err != nil {
		var answer *Error
		open, answer = c.salvage(ctx, err)
		if answer != nil {
			return Reply{Err: answer}
		}
	}
	c.open = open
	if open.Damaged {
		return Reply{Err: c.damagedError()}
	}
	c.ID = open.CallID
	counted = counted && open.Live() && !open.Blocks()

	interruption := c.follow(ctx)
	var reply Reply
	if interruption == nil {
		reply = c.collect(ctx)
	} else {
		reply.Err = interruption
		c.logged = interruption.Kind == Cancelled
	}
	// A delivery ends the wait by itself.
	if counted && reply.Written == nil {
		c.leave(reply.Err)
	}
	return reply
}

// salvage returns a call that is worth following although the search for it failed, or else the answer.
func (c *call) salvage(ctx context.Context, err error) (*calls.Call, *Error) {
	if ctx.Err() != nil {
		return nil, c.cancelled()
	}
	if uncounted, ok := errors.AsType[*calls.UncountedError](err); ok {
		if !uncounted.Call.State.Open() || uncounted.Call.State == calls.Running {
			return uncounted.Call, nil
		}
	}
	undecided, ok := errors.AsType[*calls.UndecidedError](err)
	if !ok {
		return nil, c.storeError(ctx, err)
	}
	if !undecided.Call.State.Open() && undecided.Call.BelongsTo(c.req.Invocation) {
		// Whether the outcome has arrived is not known. Giving it twice is safe, and a new call is not.
		return undecided.Call, nil
	}
	return nil, c.undecidedError(undecided.Call)
}

// leave tells the store that the caller no longer waits. answer is what the caller is told.
func (c *call) leave(answer *Error) {
	id, leaving := c.open.ID, calls.GivesUp
	switch {
	case answer == nil:
	case answer.Kind == Cancelled:
		leaving = calls.Cancels
	case answer.Kind.CallAgain():
		leaving = c.leaving(answer.GivenUp)
	}
	c.work.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), stepTimeout)
		defer cancel()
		// If this fails, the wait lapses with its lease.
		_ = c.e.worker.Leave(ctx, id, c.req.Invocation, leaving)
	})
}

// follow moves an open call forward whenever it is a waiting caller's turn. It
// returns nil once the call has ended, or else what to tell the caller.
func (c *call) follow(ctx context.Context) *Error {
	if !c.open.State.Open() {
		return nil
	}
	e := c.e
	watch := e.worker.Watch(c.open, calls.Waiter)
	defer watch.Stop()
	deadline, stop := c.deadline()
	defer stop()

	for c.open.State.Open() && c.open.BelongsTo(c.req.Invocation) {
		open, err := c.advance(ctx)
		switch {
		case overtaken(err) != nil:
			open = overtaken(err)
		case errors.Is(err, errStartUnconfirmed):
			return c.callAgain(open)
		case err != nil:
			return c.storeError(ctx, err)
		}
		c.open = open
		if !open.State.Open() || !open.BelongsTo(c.req.Invocation) {
			break
		}
		// A shutdown waits for a tool that runs here, so its caller may too.
		draining := e.draining.Done()
		if e.worker.Runs(open) {
			draining = nil
		}
		var parting <-chan struct{}
		if open.Inbox && open.State == calls.Pending {
			parting = c.req.Parting
		}
		select {
		case c.open = <-watch.C:
			continue
		case <-ctx.Done():
			return c.cancelled()
		case <-deadline:
		case <-draining:
		case <-parting:
		case <-c.req.StopWaiting:
		}
		return c.callAgain(open)
	}
	if !c.open.Damaged && !c.open.BelongsTo(c.req.Invocation) {
		return c.takenOverError(c.open)
	}
	return nil
}

// advance takes the step that the open call is ready for, if any.
func (c *call) advance(ctx context.Context) (*calls.Call, error) {
	switch open := c.open; {
	case open.Damaged:
		return nil, calls.ErrDamaged
	case open.State == calls.Running:
	case !c.plan.validity.Covers(open):
		return c.refuse(ctx, newError(ApprovalDenied, "%s has changed since request %s was made, so nothing ran. "+
			"Check the tool's definition, and call it again if the call is still right.", c.Tool, open.ID))
	case c.e.draining.Err() != nil || isClosed(c.req.StopWaiting):
	case open.State == calls.Pending && !open.Inbox && !open.Leased():
		return c.ask(ctx)
	case open.State == calls.Approved:
		return c.start(ctx)
	}
	return c.open, nil
}

// supervise holds a running call's lease and records its outcome. The tool is
// cancelled only if the call is revoked, or stop ends.
func (c *call) supervise(stop context.Context, f *flight, running *calls.Call) {
	e := c.e
	watch := e.worker.Watch(running, calls.Holder)
	e.inFlight.Add(1)
	c.work.Go(func() {
		defer e.inFlight.Add(-1)
		defer watch.Stop()
		defer context.AfterFunc(stop, f.cancel)()
		for {
			select {
			case now := <-watch.C:
				if now.State == calls.Revoked && !now.Reviewed() {
					f.cancel()
					return
				}
			case <-f.landed:
				outcome := c.outcome(f, running)
				e.persist("an outcome", running.ID, func(ctx context.Context) error { return e.worker.Finish(ctx, running, outcome) })
				return
			}
		}
	})
}

// collect answers with the outcome of a call that has ended.
func (c *call) collect(ctx context.Context) Reply {
	e, ended := c.e, c.open
	c.logged = true
	if ctx.Err() != nil { // The outcome is kept for a caller that will read it.
		return Reply{Err: c.cancelled()}
	}
	if ended.Damaged {
		return Reply{Err: c.damagedError()}
	}
	reply := c.present(ended)
	if !ended.Live() || ended.Blocks() {
		return reply
	}
	step, cancel := context.WithTimeout(ctx, briefStep)
	defer cancel()
	// After any other failure an identical call may get this outcome too, which is safe.
	if errors.Is(e.worker.Handover(step, ended.ID, c.req.Invocation), calls.ErrTakenOver) {
		return Reply{Err: c.takenOverError(ended)}
	}
	c.work.Add(1)
	reply.Written = func(ok bool) {
		go func() {
			defer c.work.Done()
			e.persist("a delivery", ended.ID, func(ctx context.Context) error { return e.worker.Delivered(ctx, ended.ID, ok) })
		}()
	}
	return reply
}
