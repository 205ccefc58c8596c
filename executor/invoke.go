package executor

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/mcptools/mcp-tools/registry"
)

const (
	// unwindTime is how long a tool or a port has to return once its context has ended.
	unwindTime   = time.Second
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 5 * time.Second
)

// A flight is one run of a tool. It lands exactly once, even if the tool never returns.
type flight struct {
	c    *call
	call registry.Call
	// values never ends. Each leg, an attempt or the pause before one, has a context made from it.
	values context.Context

	mu      sync.Mutex
	leg     context.Context
	endLeg  context.CancelFunc
	stopped bool
	// overdue lands the flight if the tool ignores the end of its leg.
	overdue *time.Timer

	once sync.Once
	// landed is closed once result and err are set.
	landed chan struct{}
	result registry.Result
	err    *Error
}

// launch starts the tool. It keeps the values of ctx but not its cancellation:
// whether a tool outlives its caller is for the caller of launch to decide.
func (c *call) launch(ctx context.Context, what registry.Call) *flight {
	f := &flight{c: c, call: what, landed: make(chan struct{})}
	f.values = registry.NewContext(context.WithoutCancel(ctx), what, c.progress())
	c.work.Add(1)
	first := f.nextLeg(c.plan.Timeout) // Here, or the new goroutine's stack would grow for it.
	go func() {
		returned := false
		defer func() {
			if !returned {
				f.land(registry.Result{}, c.failure(ToolFailed, "failed", errors.New("the tool ended its goroutine")))
			}
		}()
		f.land(f.run(first))
		returned = true
	}()
	return f
}

// nextLeg returns a context that ends after d, or when the flight is stopped. It
// is nil if the flight has been.
func (f *flight) nextLeg(d time.Duration) context.Context {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.stopped:
		return nil
	case f.leg == nil:
		f.overdue = time.AfterFunc(d+unwindTime, f.abandon)
	default:
		f.endLeg()
		f.overdue.Reset(d + unwindTime)
	}
	f.leg, f.endLeg = context.WithTimeout(f.values, d)
	return f.leg
}

// cancel tells the tool to stop.
func (f *flight) cancel() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.stopped {
		f.stopped = true
		f.endLeg()
		f.overdue.Reset(unwindTime)
	}
}

func (f *flight) abandon() {
	f.mu.Lock()
	leg := f.leg
	f.mu.Unlock()
	f.land(registry.Result{}, f.classify(leg, errors.New("the tool ignores its context, and is left running")))
}

func (f *flight) land(result registry.Result, err *Error) {
	f.once.Do(func() {
		f.mu.Lock()
		f.stopped = true
		f.endLeg()
		f.overdue.Stop()
		f.mu.Unlock()
		f.result, f.err = result, err
		close(f.landed)
		f.c.work.Done()
	})
}

// run tries the tool until it answers or its retries are spent.
func (f *flight) run(ctx context.Context) (registry.Result, *Error) {
	tool := f.c.plan
	retries := tool.Retries
	if tool.Confirm != nil {
		retries = 0
	}
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		var result registry.Result
		cause := protect(func() (err error) {
			result, err = tool.Handler(ctx, f.call.Arguments)
			return err
		})
		if cause == nil {
			return f.c.release(ctx, f.call, result)
		}
		err := f.classify(ctx, cause)
		if retries--; retries < 0 || err.Kind == ToolError {
			return registry.Result{}, err
		}
		if pause := f.nextLeg(backoff/2 + rand.N(backoff/2)); pause != nil {
			<-pause.Done()
		}
		if ctx = f.nextLeg(tool.Timeout); ctx == nil {
			return registry.Result{}, err
		}
	}
}

func (f *flight) classify(ctx context.Context, err error) *Error {
	refusal, deliberate := errors.AsType[*registry.ToolError](err)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return f.c.failure(ToolTimeout, fmt.Sprintf("timed out after %s", f.c.plan.Timeout), err)
	case ctx.Err() != nil:
		return f.c.failure(ToolFailed, "was stopped before it finished", err)
	case deliberate:
		return &Error{Kind: ToolError, Message: refusal.Message}
	}
	return f.c.failure(ToolFailed, "failed", err)
}

// progress returns the function that passes the tool's reports to the caller, if it wants them.
func (c *call) progress() func(registry.Progress) {
	if c.req.Progress == nil {
		return nil
	}
	return func(p registry.Progress) {
		if !c.answered.Load() {
			p.Message = c.clean(p.Message)
			c.req.Progress(p)
		}
	}
}
