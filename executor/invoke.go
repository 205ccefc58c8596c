package executor

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcptools/mcp-tools/registry"
)

const (
	// unwindTime is how long a tool or a port has to return once its context has ended.
	unwindTime   = time.Second
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 5 * time.Second
)

// An execution is one run of a tool, with its retries. It finishes exactly once, even if the tool
// never returns.
type execution struct {
	call   *call
	filter resultFilter
	// values never ends. Each attempt, and each pause before one, has a context made from it.
	values context.Context

	mu         sync.Mutex
	attempt    context.Context
	endAttempt context.CancelFunc
	stopped    bool
	// overdue finishes the execution if the tool ignores the end of its attempt.
	overdue *time.Timer

	once sync.Once
	// finished is closed once reply is set.
	finished chan struct{}
	reply    Reply
}

// A resultFilter makes a tool's result fit to leave the executor.
type resultFilter func(context.Context, registry.Result) Reply

// invoke launches the tool, and passes its result through filter. The tool keeps the values of ctx
// but not its cancellation: whether it outlives its caller is for the wait to decide.
func (c *call) invoke(ctx context.Context, filter resultFilter) *execution {
	x := &execution{call: c, filter: filter, finished: make(chan struct{})}
	x.values = registry.NewContext(context.WithoutCancel(ctx), c.Call, c.progress.forTool(c))
	c.work.Add(1)
	c.catalog.users.Add(1)
	first := x.nextAttempt(c.plan.Timeout) // Here, or the new goroutine's stack would grow for it.
	go func() {
		returned := false
		defer func() {
			if !returned {
				x.finish(Reply{Err: c.failure(ToolFailed, "failed", errors.New("the tool ended its goroutine"))})
			}
		}()
		x.finish(x.run(first))
		returned = true
	}()
	return x
}

// nextAttempt returns a context that ends after d, or when the execution is stopped. It
// is nil if the execution has been.
func (x *execution) nextAttempt(d time.Duration) context.Context {
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case x.stopped:
		return nil
	case x.attempt == nil:
		x.overdue = time.AfterFunc(d+unwindTime, x.abandon)
	default:
		x.endAttempt()
		x.overdue.Reset(d + unwindTime)
	}
	x.attempt, x.endAttempt = context.WithTimeout(x.values, d)
	return x.attempt
}

// cancel tells the tool to stop.
func (x *execution) cancel() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.stopped {
		x.stopped = true
		x.endAttempt()
		x.overdue.Reset(unwindTime)
	}
}

func (x *execution) abandon() {
	x.mu.Lock()
	attempt := x.attempt
	x.mu.Unlock()
	x.finish(Reply{Err: x.call.classify(attempt, errors.New("the tool ignores its context, and is left running"))})
}

func (x *execution) finish(reply Reply) {
	x.once.Do(func() {
		x.mu.Lock()
		x.stopped = true
		x.endAttempt()
		x.overdue.Stop()
		x.mu.Unlock()
		x.reply = reply
		close(x.finished)
		x.call.catalog.users.Done()
		x.call.work.Done()
	})
}

// run tries the tool until it answers or its retries are spent, unless its result is cached.
func (x *execution) run(ctx context.Context) Reply {
	if result, found := x.call.cached(); found {
		return Reply{Result: x.call.cutResult(ctx, result)}
	}
	tool := x.call.plan
	retries := tool.Retries
	if len(tool.confirms) > 0 || len(tool.budgets) > 0 {
		retries = 0
	}
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		var result registry.Result
		cause := protect(func() (err error) {
			result, err = tool.Handler(ctx, x.call.Arguments)
			return err
		})
		if cause == nil {
			return x.filter(ctx, result)
		}
		failed := Reply{Err: x.call.classify(ctx, cause)}
		least, mayRetry := retryWait(cause, failed.Err.Kind)
		if retries == 0 || !mayRetry {
			return failed
		}
		retries--
		pause := x.nextAttempt(max(least, backoff/2) + rand.N(backoff/2))
		if pause != nil {
			<-pause.Done()
		}
		ctx = x.nextAttempt(tool.Timeout)
		if ctx == nil {
			return failed
		}
	}
}

// retryWait reports whether an attempt that ended with cause may be followed by another, and how soon.
func retryWait(cause error, kind Kind) (least time.Duration, mayRetry bool) {
	temporary, ok := errors.AsType[*registry.RetryError](cause)
	if !ok {
		return 0, kind != ToolError
	}
	return temporary.After, temporary.After <= registry.MaxRetryAfter
}

// classify words the error with which an attempt ended.
func (c *call) classify(attempt context.Context, err error) *Error {
	refusal, deliberate := errors.AsType[*registry.ToolError](err)
	timedOut, mayGoOn := errors.Is(attempt.Err(), context.DeadlineExceeded), errors.Is(err, registry.ErrOutcomeUnknown)
	switch {
	case timedOut && mayGoOn:
		const what = "timed out after %s but could not be stopped, so its effect may still happen"
		return c.failure(ToolTimeout, fmt.Sprintf(what, c.plan.Timeout), err)
	case timedOut:
		return c.failure(ToolTimeout, fmt.Sprintf("timed out after %s", c.plan.Timeout), err)
	case mayGoOn:
		unknown := c.unknownOutcomeError()
		unknown.cause = err
		return unknown
	case attempt.Err() != nil:
		return c.failure(ToolFailed, "was stopped before it finished", err)
	case deliberate:
		return &Error{Kind: ToolError, Message: refusal.Message}
	}
	return c.failure(ToolFailed, "failed", err)
}

// A progressReporter passes a tool's reports to its caller until that is answered. A nil one passes nothing.
type progressReporter struct {
	report  func(registry.Progress)
	stopped atomic.Bool
}

func (r *progressReporter) forTool(c *call) func(registry.Progress) {
	if r == nil {
		return nil
	}
	return func(p registry.Progress) {
		if !r.stopped.Load() {
			p.Message = c.clean(p.Message)
			r.report(p)
		}
	}
}

func (r *progressReporter) stop() {
	if r != nil {
		r.stopped.Store(true)
	}
}
