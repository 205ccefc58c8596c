package executor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// This file finds a request's call in the store, or puts it there.

const (
	// undecidedPause is how soon the store is asked again whether a request is a new call or a retry.
	undecidedPause = 100 * time.Millisecond
	// keepSlowOutcome is how long the outcome of a slow call without approval waits for its caller.
	keepSlowOutcome = 5 * time.Minute
)

// proposal describes the call to the store.
func (c *call) proposal(needs needs) calls.Proposal {
	canonical := c.Arguments.Canonical()
	p := calls.Proposal{
		Request: approval.Request{
			ID: newID(), CallID: c.ID, RunID: c.RunID, Caller: c.Caller, Agent: c.Agent, Tool: c.Tool,
		},
		// A run that is only the hour is left out, since it could turn between a call and its retry.
		Identity: calls.Identity{
			Name: c.catalog.Name, Tool: c.Tool, Caller: c.Caller,
			Run: c.req.RunID, Session: c.req.Session, Arguments: string(canonical),
		},
		Validity: c.plan.validity, Invocation: c.req.Invocation, Keep: keepSlowOutcome,
		ReadOnly: c.ReadOnly, MayNeedApproval: c.plan.asksOverBudget,
	}
	if c.replaces != nil {
		p.Replaces = c.replaces.ID
	}
	if len(needs.approvals) > 0 {
		p.Reviewed, p.Inbox, p.Keep = true, c.goesToPeople(needs), c.catalog.Expires
		p.SameArguments = func(stored json.RawMessage) bool {
			prepared, err := c.plan.Input.Prepare(stored)
			return err == nil && bytes.Equal(prepared.Canonical(), canonical)
		}
	}
	return p
}

// goesToPeople reports whether a request with these needs is left to people from the start.
func (c *call) goesToPeople(needs needs) bool {
	return c.catalog.port.askFirst == nil || slices.ContainsFunc(needs.approvals, approval.Requirement.NeedsPeople)
}

// request opens a request for approval, or joins the identical one that is open. It reports whether
// one of the wait's grants has approved the new request, which is then this caller's to launch.
func (w *wait) request(ctx context.Context, needs needs) (started bool) {
	c := w.call
	if c.catalog.Port == nil {
		w.fail(newError(ApprovalDenied,
			"%s needs approval, and no approval port is configured, so it did not run. Tell the user.", c.Tool))
		return false
	}
	proposal, attempt := c.proposal(needs), c.startAttempt(needs, w.grants)
	found, err := c.open(ctx, proposal, attempt)
	if void := conflictingState(err); void != nil { // It is no longer this message's to replace.
		w.stored, c.ID = void, void.CallID
		return false
	}
	created := found != nil && found.ID == proposal.ID
	switch {
	case created && err == nil:
		c.reportRequest(found)
		started, c.ApprovedBy = found.State == calls.Running, found.Approvers()
	case created && errors.Is(err, storage.ErrCommitUnknown):
		c.work.Go(func() { c.releaseIfSaved(found, attempt.ID) })
	}
	w.follow(ctx, found, err)
	return started
}

// open gives p what reviewers are to see, and takes it to the store. A preview is made only once the
// store has said that somebody will see it: not for a retry, a granted call, or one that a limit refuses.
func (c *call) open(ctx context.Context, p calls.Proposal, attempt calls.Start) (*calls.Call, error) {
	p.Arguments, p.Schema = c.plan.Input.InDeclaredOrder(c.Arguments.JSON), c.plan.Input.Declared()
	p.Description, p.LoggedArguments = c.plan.Description, c.plan.redactArguments(p.Arguments)
	p.View, p.LacksView = c.viewWithoutPreview(), c.plan.preview.isMade()
	open := func(ctx context.Context, p calls.Proposal) (*calls.Call, error) {
		return c.e.worker.Open(ctx, p, attempt)
	}
	found, err := c.find(ctx, p, open)
	if !errors.Is(err, calls.ErrNeedsView) {
		return found, err
	}
	p.View, err = c.view(ctx)
	if err != nil {
		return nil, err
	}
	p.LacksView = false
	return c.find(ctx, p, open)
}

// reportRequest tells the log, and the people who are to decide it, of a new request that is pending.
func (c *call) reportRequest(request *calls.Call) {
	if request.State != calls.Pending {
		return
	}
	c.e.logger.Info("approval requested", "request_id", request.ID, "tool", c.Tool, "caller", c.Caller)
	if request.Inbox {
		c.announce(request.Request)
	}
}

// releaseIfSaved handles a new request that the store did not confirm. If it is there after all,
// reviewers must hear of it, and the caller's retry must be able to take it over.
func (c *call) releaseIfSaved(request *calls.Call, startID string) {
	c.e.persist("a request", request.ID, func(ctx context.Context) error {
		if err := c.e.worker.UndoStart(ctx, request.ID, startID); err != nil {
			return err
		}
		err := c.e.worker.Leave(ctx, request.ID, c.req.Invocation, calls.GivesUp)
		if err == nil {
			c.reportRequest(request)
		}
		return err
	})
}

// joinSlowCall looks for an identical call that an earlier caller left running. It returns false only
// if the tool may be started anew.
func (w *wait) joinSlowCall(ctx context.Context) bool {
	c, e := w.call, w.call.e
	// Most calls are spared the look: in a store or a run that no other process
	// can reach, there is only what this executor has stored.
	isolated := c.privateRun() || !e.sharesStore
	if isolated && !e.hasStored.Load() && !c.plan.asksOverBudget {
		return false
	}
	return w.joinIfStored(ctx, c.proposal(needs{}))
}

// joinIfStored returns false only if the store has no such call, or the tool can do without knowing.
func (w *wait) joinIfStored(ctx context.Context, proposal calls.Proposal) bool {
	c := w.call
	repeatable := !c.plan.missing && (c.plan.ReadOnly || c.plan.Idempotent)
	search := ctx
	if repeatable {
		var cancel context.CancelFunc
		search, cancel = context.WithTimeout(ctx, briefStep)
		defer cancel()
	}
	found, err := c.find(search, proposal, c.e.worker.Join)
	_, uncounted := errors.AsType[*calls.UncountedError](err)
	if errors.Is(err, calls.ErrNotFound) || repeatable && err != nil && !uncounted {
		return false
	}
	w.follow(ctx, found, err)
	return true
}

// joinOrRefuse serves a request for which the server has no room, if it is the retry of a stored
// call. That call needs no more room, and its caller must not be told that it did not run.
func (w *wait) joinOrRefuse(ctx context.Context, needs needs) {
	c := w.call
	found, err := c.find(ctx, c.proposal(needs), c.e.worker.Join)
	if errors.Is(err, calls.ErrNotFound) {
		w.fail(w.noRoom)
		return
	}
	w.follow(ctx, found, err)
}

// resume joins the call that a token names.
func (w *wait) resume(ctx context.Context, token string) {
	c := w.call
	step, cancel := c.stepContext(ctx)
	defer cancel()
	found, err := c.e.worker.Resume(step, token, calls.Proposal{
		Request:    approval.Request{Caller: c.Caller, Tool: c.Tool},
		Identity:   calls.Identity{Name: c.catalog.Name, Run: c.req.RunID},
		Invocation: c.req.Invocation,
	})
	switch {
	case errors.Is(err, calls.ErrNotFound) && c.plan.missing:
		w.fail(c.unknownToolError())
	case errors.Is(err, calls.ErrNotFound):
		w.fail(newError(OutcomeUnknown, "There is no record of that call of %s for this caller and run. "+
			"Check whether it took effect before you call it again.", c.Tool))
	case errors.Is(err, calls.ErrTakenOver):
		w.fail(c.takenOverError(found))
	default:
		w.follow(ctx, found, err)
	}
}

// A search is [calls.Worker.Join] or [calls.Worker.Open].
type search func(context.Context, calls.Proposal) (*calls.Call, error)

// find returns what search makes of p. It keeps asking while the store cannot tell whether p is a
// new call or a retry, and returns a [*calls.UndecidedError] only when the time is up.
func (c *call) find(ctx context.Context, p calls.Proposal, search search) (*calls.Call, error) {
	ctx, cancel := c.stepContext(ctx)
	defer cancel()
	var undecided *calls.UndecidedError
	for {
		found, err := search(ctx, p)
		if !errors.As(err, &undecided) {
			if err != nil && undecided != nil && ctx.Err() != nil && found == nil {
				return nil, undecided
			}
			return found, err
		}
		p.UndecidedSince = undecided.Since
		watch := c.e.worker.Watch(undecided.Call, calls.Observer)
		select {
		case <-watch.C:
		case <-time.After(undecidedPause):
		case <-ctx.Done():
		}
		watch.Stop()
		if ctx.Err() != nil || c.outOfTime() {
			return nil, undecided
		}
	}
}

// follow makes the call that a search came up with the one to wait for. err is the search's error.
func (w *wait) follow(ctx context.Context, found *calls.Call, err error) {
	if err != nil {
		found = w.knownDespite(ctx, err)
	}
	if w.over {
		return
	}
	if w.watch != nil { // It is that of a void request.
		w.watch.Stop()
	}
	w.stored, w.watch, w.counted = found, nil, false
	if found.Damaged {
		w.fail(w.call.damagedError(found))
		return
	}
	w.call.ID = found.CallID
	w.counted = err == nil && found.Live() && !found.Blocks()
	if found.State.Open() || found.AwaitsReplacement() {
		w.watch = w.call.e.worker.Watch(found, calls.Waiter)
	}
}

// knownDespite returns a call that is worth following although the search for it failed with err.
// With none, it ends the wait.
func (w *wait) knownDespite(ctx context.Context, err error) *calls.Call {
	c := w.call
	uncounted, isUncounted := errors.AsType[*calls.UncountedError](err)
	undecided, isUndecided := errors.AsType[*calls.UndecidedError](err)
	switch {
	case ctx.Err() != nil:
		w.fail(c.cancelled())
	case isUncounted && (!uncounted.Call.State.Open() || uncounted.Call.State == calls.Running):
		return uncounted.Call
	case !isUndecided:
		w.failOnStore(ctx, err)
	case !undecided.Call.State.Open() && undecided.Call.BelongsTo(c.req.Invocation):
		// Whether the outcome has arrived is not known. Giving it twice is safe, and a new call is not.
		return undecided.Call
	case w.stored != nil: // The caller keeps the token of its void request.
		w.fail(c.callAgain(w.stored))
	default:
		w.fail(c.undecidedError(undecided.Call))
	}
	return nil
}
