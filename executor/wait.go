package executor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
)

// A wait is all of a request that lies between its turns: finding its call in the store, waiting for
// a decision or a tool, holding leases, and handing the outcome over. The pipeline uses the methods
// of this file, and nothing else of it.
type wait struct {
	// call is the request as it was received. A reload replaces it with one of the new catalog.
	call *call
	// begun says that nextTurn has been called.
	begun bool
	// hasSlot says that the request counts as in flight. If there was no room, noRoom says so.
	hasSlot bool
	noRoom  *Error

	// unstored is the running tool of a call that is not in the store.
	unstored *execution
	// stored is the latest snapshot of the call in the store, if it is there.
	stored *calls.Call
	// grants are those that might approve the call. grantsSoughtFor is the snapshot for which they were.
	grants          []calls.Grant
	grantsSoughtFor *calls.Call
	hasRecheckTurn  bool
	// counted says that the store counts this request as waiting.
	counted bool
	watch   *calls.Watch
	timer   *time.Timer

	// over says that reply is the answer.
	over  bool
	reply Reply
	// loggedByStore says that the stored call's own entries cover the answer.
	loggedByStore bool
}

// nextTurn waits until this request has arguments to take through the stages. It returns nil once
// there is an answer instead.
func (w *wait) nextTurn(ctx context.Context) *call {
	w.endRecheckTurn()
	isFirst := !w.begun && w.stored == nil
	w.begun = true
	switch {
	case w.over:
		return nil
	case isFirst && w.call.req.Resume == "":
		return w.call
	case isFirst:
		w.resume(ctx, w.call.req.Resume)
	case w.unstored != nil:
		w.awaitUnstored(ctx)
		return nil
	}
	return w.awaitStored(ctx)
}

// refuse ends the call, because the arguments of this turn must not run.
func (w *wait) refuse(ctx context.Context, why *Error) {
	switch {
	case w.stored == nil || why.Kind == Cancelled:
		w.fail(why)
	case why.Message == tooSlowToCheck:
		w.fail(w.call.callAgain(w.stored)) // The approval is kept for a request with more time.
	case w.stored.AwaitsReplacement():
		w.refuseReplacement(ctx, why)
	default:
		w.refuseStored(ctx, why)
	}
}

// obtain reports whether c may have all that it needs to start, which reserve then settles. If not,
// the request has been made, or has joined an identical call, or has its answer.
func (w *wait) obtain(ctx context.Context, c *call, needs needs) bool {
	switch {
	case w.stored != nil && w.stored.LacksView():
		w.showEdit(ctx, c)
		return false
	case w.stored != nil && w.stored.State == calls.Approved:
		w.grants = nil
		return w.recheck(ctx, c)
	case w.stored != nil && w.stored.AwaitsReplacement():
		w.grants = nil
		w.request(ctx, needs)
		return false
	case w.stored != nil:
		w.grants = c.covering(ctx, w.grants)
		return len(w.grants) > 0
	case w.noRoom != nil:
		w.joinOrRefuse(ctx, needs)
		return false
	case len(needs.approvals) == 0:
		return !w.joinSlowCall(ctx)
	}
	// A grant is a person's vote, so it cannot stand in for a port that is asked before people.
	if c.goesToPeople(needs) && c.maySpendApproval() {
		w.grants = c.covering(ctx, c.liveGrants(ctx))
	}
	if len(w.grants) == 0 {
		w.request(ctx, needs)
	}
	return len(w.grants) > 0
}

// reserve takes c's limits and amounts and, in the same transaction, spends its approval or a use of
// its grant. It reports whether the tool may start.
func (w *wait) reserve(ctx context.Context, c *call, needs needs) bool {
	switch {
	case w.stored != nil:
		return w.startStored(ctx, c, needs)
	case len(w.grants) > 0:
		return w.request(ctx, needs)
	}
	err := c.takeLimits(ctx, needs.spends)
	over, needsApproval := errors.AsType[*calls.OverBudgetError](err)
	switch {
	case needsApproval:
		needs.approvals = over.Needs
		w.request(ctx, needs)
	case err != nil:
		w.failOnStore(ctx, err)
	case ctx.Err() != nil:
		w.fail(c.cancelled())
	default:
		return true
	}
	return false
}

// attach makes the tool that has just been launched the one to wait for.
func (w *wait) attach(x *execution) {
	if w.stored == nil {
		w.unstored = x
		return
	}
	w.passRecheckTurnTo(x)
	x.supervise(w.call.e.aborted, w.stored)
}

// answer returns the reply, and tells the store that the caller no longer waits.
func (w *wait) answer(ctx context.Context) Reply {
	if !w.over {
		w.collect(ctx)
	}
	// A delivery ends the wait by itself.
	if w.counted && w.reply.Written == nil {
		w.leave()
	}
	c := w.call
	c.progress.stop()
	w.reply.CallID = c.ID
	if w.reply.Err != nil {
		w.reply.Err.Message = c.clean(w.reply.Err.Message)
	}
	return w.reply
}

// close gives back what the request holds.
func (w *wait) close() {
	w.endRecheckTurn()
	if w.watch != nil {
		w.watch.Stop()
	}
	if w.timer != nil {
		w.timer.Stop()
	}
	c := w.call
	if w.hasSlot {
		c.e.inFlight.Add(-1)
	}
	c.catalog.users.Done()
	if c.work != nil {
		c.work.Done()
	}
}

// takeSlot counts the request as in flight, or notes why the server takes no new call.
func (w *wait) takeSlot() {
	c, e := w.call, w.call.e
	if c.work == &e.lateWork {
		w.noRoom = c.failure(InternalError, "did not run: the server is shutting down; call again", nil)
		return
	}
	inFlight, most := e.inFlight.Add(1), c.catalog.MaxInFlight
	if most > 0 && inFlight > int64(most) {
		e.inFlight.Add(-1)
		w.noRoom = newError(RunLimitExceeded,
			"The server is at its limit of %d calls in flight. Call again in a moment.", most)
		return
	}
	w.hasSlot = true
}

// deadline fires when the caller must be answered.
func (w *wait) deadline() <-chan time.Time {
	if w.timer == nil {
		due := w.call.answerBy()
		if due.IsZero() {
			return nil
		}
		w.timer = time.NewTimer(time.Until(due))
	}
	return w.timer.C
}

func (w *wait) end(reply Reply) { w.over, w.reply = true, reply }

func (w *wait) fail(err *Error) {
	w.end(Reply{Err: err})
	// A stored call goes on without its caller, and is logged when it ends.
	w.loggedByStore = w.loggedByStore || w.stored != nil && err.Kind == Cancelled
}

// failOnStore answers with why the store refused a step, or could not take it.
func (w *wait) failOnStore(ctx context.Context, err error) {
	c := w.call
	quota, overQuota := errors.AsType[*calls.QuotaError](err)
	budget, overBudget := errors.AsType[*calls.BudgetError](err)
	switch {
	case errors.Is(err, errNoTimeToPreview):
		w.failForLackOfTime(ctx)
	case overBudget:
		w.fail(c.budgetError(budget.Use))
	case overQuota:
		w.fail(c.limitError(quota))
	case errors.Is(err, calls.ErrTooManyOpen):
		w.fail(newError(RunLimitExceeded, "You have %d requests waiting for approval, which is the limit. "+
			"Wait until some are decided.", calls.MaxOpenRequests))
	case errors.Is(err, calls.ErrDamaged):
		w.fail(c.damagedError(w.stored))
	case ctx.Err() != nil:
		w.fail(c.cancelled())
	default:
		cause := fmt.Errorf("store: %w", err)
		w.fail(w.unreachable("the store is unavailable, and the server's log says why", cause))
	}
}

// unreachable is the answer when the stored calls cannot be looked at. The request may be the retry
// of one of them, so nothing can be said of that call.
func (w *wait) unreachable(why string, cause error) *Error {
	err := w.call.failure(InternalError, "cannot be called: "+why, cause)
	err.Message += " This request started nothing, but an earlier call with the same arguments may have run." +
		" Call again with the same arguments to find out."
	err.Resume = w.call.req.Resume
	if w.stored != nil {
		err.Resume = w.stored.ID
	}
	return err
}
