package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// A port is [Options.Port] in its two roles. Either may be nil.
type port struct {
	// askFirst may decide a request. What it defers is left to people.
	askFirst approval.Port
	// people are told of each request that is left to them.
	people approval.Handoff
}

func newPort(p approval.Port) port {
	people, ok := p.(approval.Handoff)
	if !ok {
		return port{askFirst: p}
	}
	return port{askFirst: people.AskFirst(), people: people}
}

// kind is a part of each request's validity, so that a script's approval is not spent where people decide.
func (p port) kind() string {
	switch {
	case p.people != nil:
		return "inbox"
	case p.askFirst != nil:
		return "asked"
	}
	return "none"
}

// announce tells people of a request that the store now lets them decide: those of the inbox, and
// those of each rule that still wants an approval.
func (c *call) announce(request approval.Request) {
	request = c.plan.announced(request)
	var notifiers []func(context.Context, approval.Request)
	if c.catalog.port.people != nil {
		notifiers = append(notifiers, c.catalog.port.people.Announce)
	}
	addRule := func(name string, approvers Approvers) {
		wants := func(r approval.Requirement) bool { return r.Rule == name && !r.Met }
		if approvers.Notify != nil && slices.ContainsFunc(request.Requirements, wants) {
			notifiers = append(notifiers, approvers.Notify)
		}
	}
	for _, rule := range c.plan.confirms {
		addRule(rule.Name, rule.Approvers)
	}
	for _, budget := range c.plan.budgets {
		if budget.Over != nil {
			addRule(budget.overRule(), *budget.Over)
		}
	}
	e := c.e
	for _, notify := range notifiers {
		c.work.Go(func() {
			answer := callPort(e.graceOver, func() (approval.Decision, error) {
				notify(e.graceOver, request)
				return approval.Decision{}, nil
			})
			if answer.err != nil && e.graceOver.Err() == nil {
				e.logger.Error("cannot announce a request", "request_id", request.ID, "error", answer.err)
			}
		})
	}
}

// announceDeferred announces a request that the port has passed on, unless a grant takes it at once.
func (c *call) announceDeferred(ctx context.Context, request *calls.Call) {
	watch := c.e.worker.Watch(request, calls.Observer)
	defer watch.Stop()
	mayBeGranted := len(c.liveGrants(ctx)) > 0
	moment := time.After(briefStep)
	for mayBeGranted {
		select {
		case now := <-watch.C:
			if now.State != calls.Pending {
				return
			}
		case <-moment:
			mayBeGranted = false
		}
	}
	c.announce(request.Request)
}

// askPort puts a pending request to the port, unless another worker gets there first.
func (c *call) askPort(ctx context.Context, pending *calls.Call) (*calls.Call, error) {
	step, cancel := c.stepContext(ctx)
	defer cancel()
	asked, err := c.e.worker.Ask(step, pending.ID)
	if err == nil {
		c.work.Go(func() { c.awaitPort(asked) })
	}
	return asked, err
}

// awaitPort holds a request's lease while the port thinks, and records what it says.
// It goes on when the caller has been answered, or has left.
func (c *call) awaitPort(request *calls.Call) {
	e := c.e
	ctx, cancel := context.WithCancel(registry.NewContext(e.draining, c.Call, nil))
	defer cancel()
	watch := e.worker.Watch(request, calls.Holder)
	defer watch.Stop()
	answers := make(chan portAnswer, 1)
	go func() {
		answers <- callPort(ctx, func() (approval.Decision, error) {
			if c.catalog.port.askFirst == nil { // The request is from before a reload.
				return approval.Decision{}, approval.ErrDeferred
			}
			return c.catalog.port.askFirst.Decide(ctx, request.Request)
		})
	}()

	for {
		select {
		case now := <-watch.C:
			if now.State != calls.Pending {
				cancel()
			}
		case answer := <-answers:
			interrupted := answer.err != nil && ctx.Err() != nil
			e.persist("a decision", request.ID, func(step context.Context) error {
				if interrupted {
					return e.worker.Release(step, request.ID)
				}
				return c.storeAnswer(step, request, answer)
			})
			return
		}
	}
}

type portAnswer struct {
	decision approval.Decision
	err      error
}

// callPort returns what ask does, and returns even if that panics or ignores the end of ctx.
func callPort(ctx context.Context, ask func() (approval.Decision, error)) portAnswer {
	answers := make(chan portAnswer, 1)
	go func() {
		answer := portAnswer{err: errors.New("the port ended its goroutine")}
		defer func() { answers <- answer }()
		answer.err = protect(func() (err error) {
			answer.decision, err = ask()
			return err
		})
	}()
	select {
	case answer := <-answers:
		return answer
	case <-ctx.Done():
	}
	select {
	case answer := <-answers:
		return answer
	case <-time.After(unwindTime):
		return portAnswer{err: ctx.Err()}
	}
}

func (c *call) storeAnswer(ctx context.Context, request *calls.Call, answer portAnswer) error {
	worker := c.e.worker
	var refusal *Error
	switch {
	case errors.Is(answer.err, approval.ErrDeferred):
		err := worker.Defer(ctx, request.ID)
		if err == nil {
			c.announceDeferred(ctx, request)
		}
		return err
	case answer.err != nil:
		cause := fmt.Errorf("approval port: %w", answer.err)
		refusal = c.failure(InternalError, "did not run: the approval port failed", cause)
	default:
		err := worker.Decide(ctx, request.ID, answer.decision, c.plan.redactArguments)
		invalid, isInvalid := errors.AsType[*schema.ArgumentsError](err)
		if !isInvalid {
			return err
		}
		refusal = newError(ToolArgsInvalid,
			"The reviewer edited the arguments, but the edit is invalid, so %s did not run. %s", c.Tool, invalid)
		refusal.cause = fmt.Errorf("the edit by %q is invalid: %w", answer.decision.DecidedBy, invalid)
	}
	_, err := worker.Refuse(ctx, request.ID, calls.Pending, c.storedError(refusal))
	return err
}
