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
	ctx  context.Context
	end  context.CancelFunc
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
	f.ctx, f.end = context.WithCancel(registry.NewContext(context.WithoutCancel(ctx), what, c.progress()))
	c.e.work.Add(1)
	go func() {
		returned := false
		defer func() {
			if !returned {
				f.land(registry.Result{}, c.failure(ToolFailed, "failed", errors.New("the tool ended its goroutine")))
			}
		}()
		f.land(f.run())
		returned = true
	}()
	return f
}

func (f *flight) land(result registry.Result, err *Error) {
	f.once.Do(func() {
		f.result, f.err = result, err
		f.end()
		close(f.landed)
		f.c.e.work.Done()
	})
}

// cancel tells the tool to stop.
func (f *flight) cancel() {
	f.end()
	time.AfterFunc(unwindTime, func() { f.abandon(f.ctx) })
}

// abandon lands a flight whose tool has not returned although ctx ended.
func (f *flight) abandon(ctx context.Context) {
	f.land(registry.Result{}, f.classify(ctx, errors.New("the tool ignores its context, and is left running")))
}

// run tries the tool until it answers or its retries are spent.
func (f *flight) run() (registry.Result, *Error) {
	tool := f.c.plan
	retries := tool.Retries
	if tool.Confirm != nil {
		retries = 0
	}
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		result, err := f.attempt()
		if err == nil {
			return f.c.release(f.ctx, f.call, result)
		}
		if retries--; retries < 0 || err.Kind == ToolError || !sleep(f.ctx, backoff/2+rand.N(backoff/2)) {
			return registry.Result{}, err
		}
	}
}

func (f *flight) attempt() (result registry.Result, _ *Error) {
	ctx, cancel := context.WithTimeout(f.ctx, f.c.plan.Timeout)
	defer cancel()
	defer time.AfterFunc(f.c.plan.Timeout+unwindTime, func() { f.abandon(ctx) }).Stop()

	err := protect(func() (err error) {
		result, err = f.c.plan.Handler(ctx, f.call.Arguments)
		return err
	})
	if err != nil {
		return registry.Result{}, f.classify(ctx, err)
	}
	return result, nil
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
