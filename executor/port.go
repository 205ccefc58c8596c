package executor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/schema"
)

// confirm opens a request for a call that needs approval, or joins the identical
// one that is open, and waits for it.
func (c *call) confirm(ctx context.Context) Reply {
	e := c.e
	if e.opts.Port == nil {
		return Reply{Err: newError(ApprovalDenied, "%s needs approval, and no approval port is configured, so it did not run. Tell the user.", c.Tool)}
	}
	proposal := c.proposal(true)
	open, err := c.locate(ctx, proposal, func(ctx context.Context, p calls.Proposal) (*calls.Call, error) {
		return e.worker.Open(ctx, p, c.meters())
	})
	created := open != nil && open.ID == proposal.ID
	switch {
	case created && err == nil:
		c.reportRequest(open)
	case created && errors.Is(err, storage.ErrCommitUnknown):
		c.work.Go(func() { c.releaseIfSaved(open) })
	}
	return c.await(ctx, open, err)
}

// reportRequest tells the log and the inbox of a new request.
func (c *call) reportRequest(open *calls.Call) {
	e := c.e
	e.opts.Logger.Info("approval requested", "request_id", open.ID, "tool", c.Tool, "caller", c.Caller)
	if e.inbox {
		c.work.Go(func() { e.announce(open.Request) })
	}
}

// releaseIfSaved handles a new request that the store did not confirm. If it is there after all,
// reviewers must hear of it, and the caller's retry must be able to take it over.
func (c *call) releaseIfSaved(open *calls.Call) {
	c.e.persist("a request", open.ID, func(ctx context.Context) error {
		err := c.e.worker.Leave(ctx, open.ID, c.req.Invocation, calls.GivesUp)
		if err == nil {
			c.reportRequest(open)
		}
		return err
	})
}

func (e *Executor) announce(req approval.Request) {
	if v := e.decide(e.graceOver, req); !errors.Is(v.err, approval.ErrDeferred) && e.graceOver.Err() == nil {
		e.opts.Logger.Error("cannot announce a request", "request_id", req.ID, "error", v.err)
	}
}

// ask puts a pending request to the port, unless another worker gets there first.
func (c *call) ask(ctx context.Context) (*calls.Call, error) {
	step, cancel := c.stepContext(ctx)
	defer cancel()
	open, err := c.e.worker.Ask(step, c.open.ID)
	if err == nil {
		c.work.Go(func() { c.consult(open) })
	}
	return open, err
}

// consult holds a request's lease while the port thinks, and records what it says.
// It goes on when the caller has been answered, or has left.
func (c *call) consult(open *calls.Call) {
	e := c.e
	ctx, cancel := context.WithCancel(e.draining)
	defer cancel()
	watch := e.worker.Watch(open, calls.Holder)
	defer watch.Stop()
	verdicts := make(chan verdict, 1)
	go func() { verdicts <- e.decide(ctx, open.Request) }()

	for {
		select {
		case now := <-watch.C:
			if now.State != calls.Pending {
				cancel()
			}
		case v := <-verdicts:
			interrupted := v.err != nil && ctx.Err() != nil
			e.persist("a decision", open.ID, func(step context.Context) error {
				if interrupted {
					return e.worker.Release(step, open.ID)
				}
				return c.record(step, open, v)
			})
			return
		}
	}
}

type verdict struct {
	decision approval.Decision
	err      error
}

// decide calls the port, and returns even if the port panics or ignores ctx.
func (e *Executor) decide(ctx context.Context, req approval.Request) verdict {
	verdicts := make(chan verdict, 1)
	go func() {
		v := verdict{err: errors.New("the port ended its goroutine")}
		defer func() { verdicts <- v }()
		v.err = protect(func() (err error) {
			v.decision, err = e.opts.Port.Decide(ctx, req)
			return err
		})
	}()
	select {
	case v := <-verdicts:
		return v
	case <-ctx.Done():
	}
	select {
	case v := <-verdicts:
		return v
	case <-time.After(unwindTime):
		return verdict{err: ctx.Err()}
	}
}

func (c *call) record(ctx context.Context, open *calls.Call, v verdict) error {
	var refusal *Error
	if v.err != nil {
		refusal = c.failure(InternalError, "did not run: the approval port failed", fmt.Errorf("approval port: %w", v.err))
	} else {
		err := c.e.worker.Decide(ctx, open.ID, v.decision)
		invalid, ok := errors.AsType[*schema.ArgumentsError](err)
		if !ok {
			return err
		}
		refusal = newError(ToolArgsInvalid, "The reviewer edited the arguments, but the edit is invalid, so %s did not run. %s", c.Tool, invalid)
		refusal.cause = fmt.Errorf("the edit by %q is invalid: %w", v.decision.DecidedBy, invalid)
	}
	return c.e.worker.Refuse(ctx, open.ID, calls.Pending, c.refusal(refusal))
}

// start spends an approval and launches the tool, unless another caller gets there first.
func (c *call) start(ctx context.Context) (*calls.Call, error) {
	e, approved := c.e, c.open
	step, cancel := c.stepContext(ctx)
	arguments, err := e.worker.ArgumentsToRun(step, approved)
	cancel()
	if err != nil {
		return nil, err
	}
	what := c.Call
	what.RunID = approved.RunID
	// The guards have not seen an edit, and may have changed since the request.
	refusal := c.admit(ctx, &what, arguments)
	switch {
	case refusal == nil:
	case refusal.Kind == Cancelled || refusal.Message == tooSlowToCheck:
		return approved, nil // The approval is kept for a request with more time.
	default:
		return c.refuse(ctx, refusal)
	}

	step, cancel = c.stepContext(ctx)
	defer cancel()
	attempt := calls.Start{ID: newID(), Invocation: c.req.Invocation, Meters: c.meters()}
	running, err := e.worker.Start(step, approved.ID, attempt)
	if errors.Is(err, storage.ErrCommitUnknown) {
		// Nothing is launched, so the approval is still good, whatever the store has made of it.
		e.opts.Logger.Warn("a start was not confirmed, and is being undone", "request_id", approved.ID, "error", err)
		c.work.Go(func() {
			e.persist("that a tool did not start", approved.ID, func(ctx context.Context) error {
				return e.worker.UndoStart(ctx, approved.ID, attempt.ID)
			})
		})
		return approved, errStartUnconfirmed
	}
	if err != nil {
		return nil, err
	}
	e.hasStored.Store(true)
	c.supervise(e.aborted, c.launch(ctx, what), running)
	return running, nil
}

var errStartUnconfirmed = errors.New("the store did not confirm the start")

// refuse ends the open call, which nobody denied but which cannot run.
func (c *call) refuse(ctx context.Context, why *Error) (*calls.Call, error) {
	step, cancel := c.stepContext(ctx)
	defer cancel()
	return c.open, c.e.worker.Refuse(step, c.open.ID, c.open.State, c.refusal(why))
}
