package executor

import (
	"context"
	"errors"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// This file waits for a call that is in the store. Any waiting caller, in any process, may try the
// call's next step, and one wins.

// awaitStored moves the stored call forward until it is approved, edited or void, or a grant might approve it,
// and then returns the turn for that. It returns nil once the call has ended, or the caller must be answered.
func (w *wait) awaitStored(ctx context.Context) *call {
	for !w.over && w.storedGoesOn() {
		w.followReload()
		c, stored := w.call, w.stored
		switch {
		case stored.Damaged:
			w.fail(c.damagedError(stored))
		case stored.Replaced():
			w.resume(ctx, stored.ID)
		case stored.AwaitsReplacement() && !c.plan.validity.Covers(stored):
			w.endVoid(ctx) // Nothing replaces a request whose tool has changed.
		case stored.State == calls.Running:
			w.awaitChange(ctx)
		case !c.plan.validity.Covers(stored):
			w.refuseStored(ctx, toolChangedError(stored))
		case !c.maySpendApproval():
			w.awaitChange(ctx)
		case stored.AwaitsReplacement():
			return w.replacementTurn(ctx)
		case stored.State == calls.Approved, stored.LacksView():
			return w.storedTurn(ctx)
		case stored.OpenToGrants() && w.grantsSoughtFor != stored:
			w.grants, w.grantsSoughtFor = c.liveGrants(ctx), stored
			if len(w.grants) > 0 {
				return w.storedTurn(ctx)
			}
		case !stored.Inbox && !stored.Leased():
			asked, err := c.askPort(ctx, stored)
			w.tookStep(ctx, asked, err)
		default:
			w.awaitChange(ctx)
		}
	}
	return nil
}

// storedGoesOn reports whether the stored call has more to come for this request.
func (w *wait) storedGoesOn() bool {
	unfinished := w.stored.State.Open() || w.stored.AwaitsReplacement()
	return w.stored.Replaced() || unfinished && w.stored.BelongsTo(w.call.req.Invocation)
}

// maySpendApproval is false once the server drains, or the caller may have lost interest.
func (c *call) maySpendApproval() bool {
	return c.e.draining.Err() == nil && !isClosed(c.req.StopWaiting)
}

// followReload moves the request to the catalog in force, so that it starts under no rule, and on
// no backend, that has been replaced.
func (w *wait) followReload() {
	previous := w.call.catalog
	if !isClosed(previous.replaced) {
		return
	}
	moved := *w.call
	moved.catalog = moved.e.useCatalog()
	moved.plan = moved.catalog.plan(moved.Tool)
	moved.ReadOnly = !moved.plan.missing && moved.plan.ReadOnly
	w.call = &moved
	previous.users.Done()
}

// awaitChange returns when there is a newer snapshot or catalog, or the caller must be answered.
func (w *wait) awaitChange(ctx context.Context) {
	c, stored := w.call, w.stored
	// A shutdown waits for a tool that runs here, so its caller may too.
	draining := c.e.draining.Done()
	if c.e.worker.Runs(stored) {
		draining = nil
	}
	var inputClosed <-chan struct{}
	if stored.Inbox && stored.State == calls.Pending {
		inputClosed = c.req.Parting
	}
	select {
	case w.stored = <-w.watch.C:
		return
	case <-c.catalog.replaced:
		return
	case <-ctx.Done():
		w.fail(c.cancelled())
		return
	case <-w.deadline():
	case <-draining:
	case <-inputClosed:
	case <-c.req.StopWaiting:
	}
	w.fail(c.callAgain(stored))
}

// tookStep takes in the result of a step in the store, and reports whether the step was this request's.
func (w *wait) tookStep(ctx context.Context, after *calls.Call, err error) bool {
	switch {
	case err == nil:
		w.stored = after
	case conflictingState(err) != nil:
		w.stored = conflictingState(err)
	default:
		w.failOnStore(ctx, err)
	}
	return err == nil
}

// storedTurn returns the call with the arguments that the stored call would run with.
func (w *wait) storedTurn(ctx context.Context) *call {
	step, cancel := w.call.stepContext(ctx)
	defer cancel()
	whole, err := w.call.e.worker.WithPayload(step, w.stored)
	if err != nil {
		w.failOnStore(ctx, err)
		return nil
	}
	if w.grantsSoughtFor == w.stored {
		w.grantsSoughtFor = whole
	}
	w.stored = whole
	turn := *w.call
	turn.RunID, turn.unprepared = whole.RunID, whole.CurrentArguments()
	return &turn
}

// refuseStored ends the stored call, which nobody denied but which cannot run.
func (w *wait) refuseStored(ctx context.Context, why *Error) {
	c := w.call
	step, cancel := c.stepContext(ctx)
	defer cancel()
	refused, err := c.e.worker.Refuse(step, w.stored.ID, w.stored.State, c.storedError(why))
	w.tookStep(ctx, refused, err)
}

// startStored spends the approval or a grant, and takes c's limits, unless another caller gets there first.
func (w *wait) startStored(ctx context.Context, c *call, needs needs) bool {
	e, id := c.e, w.stored.ID
	step, cancel := c.stepContext(ctx)
	defer cancel()
	attempt := c.startAttempt(needs, w.grants)
	attempt.Edits = w.stored.Edits
	after, err := e.worker.Start(step, id, attempt)
	if errors.Is(err, storage.ErrCommitUnknown) {
		// Nothing is launched, so the approval is still good, whatever the store has made of it.
		e.logger.Warn("a start was not confirmed, and is being undone", "request_id", id, "error", err)
		c.work.Go(func() {
			e.persist("that a tool did not start", id, func(ctx context.Context) error {
				return e.worker.UndoStart(ctx, id, attempt.ID)
			})
		})
		w.fail(c.callAgain(w.stored))
		return false
	}
	// An edit that was held for a budget would be in the way of the caller's own, perhaps smaller, call.
	if over, ok := errors.AsType[*calls.BudgetError](err); ok && w.stored.Edits > 0 {
		w.refuseStored(ctx, c.budgetError(over.Use))
		return false
	}
	if errors.Is(err, calls.ErrNoGrant) || !w.tookStep(ctx, after, err) {
		return false
	}
	c.reportRequest(after) // It is pending again if it needs more than it was given.
	c.ApprovedBy = after.Approvers()
	return after.State == calls.Running
}

// supervise holds a running call's lease and records its outcome. The tool is
// cancelled only if the call is revoked, or stop ends.
func (x *execution) supervise(stop context.Context, running *calls.Call) {
	e := x.call.e
	e.hasStored.Store(true)
	e.startedTools.add(x.call.plan)
	watch := e.worker.Watch(running, calls.Holder)
	e.inFlight.Add(1)
	x.call.work.Go(func() {
		defer e.inFlight.Add(-1)
		defer watch.Stop()
		defer context.AfterFunc(stop, x.cancel)()
		for {
			select {
			case now := <-watch.C:
				if now.State == calls.Revoked && !now.Reviewed() {
					x.cancel()
					return
				}
			case <-x.finished:
				outcome := x.storedOutcome(running)
				e.persist("an outcome", running.ID, func(ctx context.Context) error {
					return e.worker.Finish(ctx, running, outcome)
				})
				return
			}
		}
	})
}

// collect answers with the outcome of the stored call, which has ended or has passed to another invocation.
func (w *wait) collect(ctx context.Context) {
	c, e, ended := w.call, w.call.e, w.stored
	if w.watch != nil && !ended.Damaged && !ended.BelongsTo(c.req.Invocation) {
		w.fail(c.takenOverError(ended))
		return
	}
	w.loggedByStore = true
	switch {
	case ctx.Err() != nil: // The outcome is kept for a caller that will read it.
		w.fail(c.cancelled())
		return
	case ended.Damaged:
		w.fail(c.damagedError(ended))
		return
	}
	w.end(c.present(ctx, ended))
	if !ended.Live() || ended.Blocks() {
		return
	}
	step, cancel := context.WithTimeout(ctx, briefStep)
	defer cancel()
	err := e.worker.Handover(step, ended.ID, c.req.Invocation)
	// After any other failure an identical call may get this outcome too, which is safe.
	if errors.Is(err, calls.ErrTakenOver) {
		w.fail(c.takenOverError(ended))
		return
	}
	c.work.Add(1)
	w.reply.Written = func(ok bool) {
		go func() {
			defer c.work.Done()
			e.persist("a delivery", ended.ID, func(ctx context.Context) error {
				return e.worker.Delivered(ctx, ended.ID, ok)
			})
		}()
	}
}

// leave tells the store that the caller no longer waits.
func (w *wait) leave() {
	c, id, answer := w.call, w.stored.ID, w.reply.Err
	leaving := calls.GivesUp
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

// leaving says whether a caller that is told to call again will come back.
func (c *call) leaving(givenUp bool) calls.Leaving {
	// A session ends with its server.
	sessionEnds := c.req.Session != "" && c.e.draining.Err() != nil
	if givenUp || sessionEnds || isClosed(c.req.Parting) {
		return calls.GivesUp
	}
	return calls.WillResume
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
