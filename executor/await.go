package executor

import (
	"context"
	"errors"

	"github.com/mcptools/mcp-tools/internal/ledger"
)

// resume waits for the call that a token names.
func (c *call) resume(ctx context.Context) Reply {
	step, cancel := c.storeContext(ctx)
	defer cancel()
	open, err := c.e.worker.Resume(step, c.req.Resume, c.Caller, c.plan.definition)
	switch {
	case errors.Is(err, ledger.ErrNotFound):
		return Reply{Err: newError(OutcomeUnknown, "There is no record of that call of %s any more. Check whether it took effect before you call it again.", c.Tool)}
	case err != nil:
		return Reply{Err: c.storeError(ctx, err)}
	}
	return c.await(ctx, open)
}

// locate returns the stored call that find comes up with. One whose outcome is on
// its way to a caller is no answer yet: if the outcome arrives, this is a new call.
// If there is no time to learn that, the outcome is given twice, which is safe.
func (c *call) locate(ctx context.Context, find func(context.Context) (*ledger.Call, error)) (*ledger.Call, error) {
	ctx, cancel := c.storeContext(ctx)
	defer cancel()
	for {
		open, err := find(ctx)
		if err != nil || open.State.Open() || !open.Leased() {
			return open, err
		}
		watch := c.e.worker.Watch(open, ledger.Observer)
		select {
		case <-watch.C:
		case <-ctx.Done():
		}
		watch.Stop()
		if ctx.Err() != nil {
			return open, nil
		}
	}
}

// await counts the caller as waiting for a stored call, until the call ends or
// the caller must be answered.
func (c *call) await(ctx context.Context, open *ledger.Call) Reply {
	e := c.e
	c.ID, c.open = open.CallID, open
	if !open.State.Open() {
		return c.collect(ctx)
	}
	step, cancel := c.storeContext(ctx)
	joined, err := e.worker.Join(step, open.ID)
	cancel()
	switch {
	case err == nil:
		c.open = joined
	case open.State != ledger.Running: // A tool that runs already is worth waiting for uncounted.
		return Reply{Err: c.storeError(ctx, err)}
	}
	interruption := c.follow(ctx)
	if interruption == nil {
		return c.collect(ctx)
	}
	gaveUp := interruption.Kind == Cancelled
	c.logged = gaveUp
	if err == nil {
		e.work.Go(func() { e.leave(open.ID, gaveUp) })
	}
	return Reply{Err: interruption}
}

func (e *Executor) leave(id string, gaveUp bool) {
	ctx, cancel := context.WithTimeout(context.Background(), stepTimeout)
	defer cancel()
	// If this fails, the wait lapses with its lease.
	_ = e.worker.Leave(ctx, id, gaveUp)
}

// follow moves an open call forward whenever it is a waiting caller's turn. It
// returns nil once the call has ended, or else what to tell the caller.
func (c *call) follow(ctx context.Context) *Error {
	e := c.e
	watch := e.worker.Watch(c.open, ledger.Waiter)
	defer watch.Stop()
	deadline, stop := c.deadline()
	defer stop()

	draining := e.draining.Done()
	for c.open.State.Open() {
		was := c.open.State
		open, err := c.advance(ctx)
		switch {
		case overtaken(err) != nil:
			open = overtaken(err)
		case err != nil:
			return c.storeError(ctx, err)
		case was == ledger.Approved && open.State == ledger.Running:
			draining = nil // A shutdown waits for this tool, so its caller may too.
		}
		if c.open = open; !open.State.Open() {
			break
		}
		var parting <-chan struct{}
		if open.Inbox && open.State == ledger.Pending {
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
	return nil
}

// advance takes the step that the open call is ready for, if any.
func (c *call) advance(ctx context.Context) (*ledger.Call, error) {
	select {
	case <-c.req.StopWaiting:
		return c.open, nil
	default:
	}
	switch open := c.open; {
	case c.e.draining.Err() != nil:
	case open.State == ledger.Pending && !open.Inbox && !open.Leased():
		return c.ask(ctx)
	case open.State == ledger.Approved:
		return c.start(ctx)
	}
	return c.open, nil
}

// supervise holds a running call's lease and records its outcome. The tool is
// cancelled only if the call is revoked, or stop ends.
func (c *call) supervise(stop context.Context, f *flight, running *ledger.Call) {
	e := c.e
	watch := e.worker.Watch(running, ledger.Holder)
	e.inFlight.Add(1)
	e.work.Go(func() {
		defer e.inFlight.Add(-1)
		defer watch.Stop()
		defer context.AfterFunc(stop, f.cancel)()
		for {
			select {
			case now := <-watch.C:
				if now.State == ledger.Revoked && !now.Reviewed() {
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
	reply := c.present(ended)
	// An unknown effect stays in the way until a reviewer has looked into it.
	if !ended.Live() || (ended.State == ledger.Unknown && ended.Reviewed()) {
		return reply
	}
	step, cancel := context.WithTimeout(ctx, briefStep)
	defer cancel()
	// Without the note, an identical call may get this outcome too, which is safe.
	_ = e.worker.Handover(step, ended.ID)
	e.work.Add(1)
	reply.Written = func(ok bool) {
		go func() {
			defer e.work.Done()
			e.persist("a delivery", ended.ID, func(ctx context.Context) error { return e.worker.Delivered(ctx, ended.ID, ok) })
		}()
	}
	return reply
}
