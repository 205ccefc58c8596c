package executor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/ledger"
	"github.com/mcptools/mcp-tools/schema"
)

// confirm opens a request for a call that needs approval, or joins the identical
// one that is open, and waits for it.
func (c *call) confirm(ctx context.Context) Reply {
	e := c.e
	if e.opts.Port == nil {
		return Reply{Err: newError(ApprovalDenied, "%s needs approval, and no approval port is configured, so it did not run. Tell the user.", c.Tool)}
	}
	proposal := ledger.Proposal{
		Request: approval.Request{
			ID: newID(), CallID: c.ID, RunID: c.RunID, Caller: c.Caller, Tool: c.Tool,
			Arguments: c.Arguments.JSON, Schema: c.plan.Input.Declared(),
		},
		Name: e.opts.Name, Definition: c.plan.definition, Inbox: e.inbox, Keep: e.opts.Expires,
		Key: digest("confirm", c.plan.definition, c.Caller, c.req.RunID, string(c.Arguments.Canonical())),
	}
	open, err := c.locate(ctx, func(ctx context.Context) (*ledger.Call, error) { return e.worker.Open(ctx, proposal, c.meters()) })
	if err != nil {
		return Reply{Err: c.storeError(ctx, err)}
	}
	if open.ID == proposal.ID {
		e.opts.Logger.Info("approval requested", "request_id", open.ID, "tool", c.Tool, "caller", c.Caller)
		if e.inbox {
			e.work.Go(func() { e.announce(open.Request) })
		}
	}
	return c.await(ctx, open)
}

func (e *Executor) announce(req approval.Request) {
	if v := e.decide(e.graceOver, req); !errors.Is(v.err, approval.ErrDeferred) && e.graceOver.Err() == nil {
		e.opts.Logger.Error("cannot announce a request", "request_id", req.ID, "error", v.err)
	}
}

// ask puts a pending request to the port, unless another worker gets there first.
func (c *call) ask(ctx context.Context) (*ledger.Call, error) {
	step, cancel := c.storeContext(ctx)
	defer cancel()
	open, err := c.e.worker.Ask(step, c.open.ID)
	if err == nil {
		c.e.work.Go(func() { c.consult(open) })
	}
	return open, err
}

// consult holds a request's lease while the port thinks, and records what it says.
// It goes on when the caller has been answered, or has left.
func (c *call) consult(open *ledger.Call) {
	e := c.e
	ctx, cancel := context.WithCancel(e.draining)
	defer cancel()
	watch := e.worker.Watch(open, ledger.Holder)
	defer watch.Stop()
	verdicts := make(chan verdict, 1)
	go func() { verdicts <- e.decide(ctx, open.Request) }()

	for {
		select {
		case now := <-watch.C:
			if now.State != ledger.Pending {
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

func (c *call) record(ctx context.Context, open *ledger.Call, v verdict) error {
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
	return c.e.worker.Refuse(ctx, open.ID, ledger.Pending, c.refusal(refusal))
}

// start spends an approval and launches the tool, unless another caller gets there first.
func (c *call) start(ctx context.Context) (*ledger.Call, error) {
	e, approved := c.e, c.open
	arguments := approved.Arguments
	if approved.Edited() {
		arguments = approved.Decision.EditedArguments
	}
	what := c.Call
	what.RunID = approved.RunID
	// The guards have not seen an edit, and may have changed since the request.
	refusal := c.admit(ctx, &what, arguments)

	step, cancel := c.storeContext(ctx)
	defer cancel()
	if refusal != nil {
		return approved, e.worker.Refuse(step, approved.ID, ledger.Approved, c.refusal(refusal))
	}
	running, err := e.worker.Start(step, approved.ID, c.meters())
	if err != nil {
		return nil, err
	}
	c.supervise(e.aborted, c.launch(ctx, what), running)
	return running, nil
}
