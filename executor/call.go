package executor

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/redact"
	"github.com/mcptools/mcp-tools/registry"
)

// A Request asks for one call. Nothing in it can approve anything.
type Request struct {
	Tool string
	// Arguments are a JSON object, as the model wrote it.
	Arguments json.RawMessage
	// Caller names the agent. The default is "local".
	Caller string
	// RunID is the run that the agent says it is in. An approval given in one
	// such run is not spent in another.
	RunID string
	// Session stands in for a missing RunID, where a connection is a run. It
	// scopes limits, but not approvals, which outlive it. With neither, a run is
	// the caller's current hour.
	Session string
	// Invocation is a random id that stays the same for the resumes of one
	// invocation. Two invocations never share an effect, however alike they are.
	// Without it, identical calls join one another.
	Invocation string
	// Resume, from an earlier [Error], asks for that call's state and never
	// starts another. Arguments are then ignored.
	Resume string
	// GiveUpAt, unless zero, is when the caller stops waiting for good. It is
	// answered by then, and the next identical call may take over at once.
	GiveUpAt time.Time
	// Progress, if set, gets the tool's reports until the call is answered.
	Progress func(registry.Progress)
	// Parting is closed when the caller has said its last, as at the end of
	// stdin. From then on the call does not wait for the inbox.
	Parting <-chan struct{}
	// StopWaiting is closed when the caller may have lost interest. The call then
	// spends no approval, and is told to call again, but no tool is cancelled.
	StopWaiting <-chan struct{}
	// Received is when the request arrived, from which [Options.AnswerWithin]
	// counts. The default is now.
	Received time.Time
}

// A Reply answers a request.
type Reply struct {
	Result registry.Result
	// Err is nil for a result.
	Err *Error
	// CallID names the call in the log. It is the same for every request that joins it.
	CallID string
	// Written, unless nil, must be called once: with true after the reply has
	// been written to the caller, or with false if it cannot be. An outcome
	// that was not written is kept for the caller's next identical call.
	// [Executor.Close] waits for this.
	Written func(ok bool)
}

// Call takes one call through the pipeline. Any error is an [*Error].
func (e *Executor) Call(ctx context.Context, req Request) (registry.Result, error) {
	reply := e.Serve(ctx, req)
	if reply.Written != nil {
		reply.Written(true)
	}
	if reply.Err != nil {
		return registry.Result{}, reply.Err
	}
	return reply.Result, nil
}

// Serve is [Executor.Call] for a transport, which may yet fail to deliver the reply.
func (e *Executor) Serve(ctx context.Context, req Request) Reply {
	c := e.newCall(req)
	var reply Reply
	c.work = e.enter()
	if c.work == nil {
		reply.Err = c.unreachable("the server is shutting down", nil)
	} else {
		defer c.work.Done()
		reply = c.pipeline(ctx)
	}
	c.answered.Store(true)
	reply.CallID = c.ID
	if reply.Err != nil {
		reply.Err.Message = c.clean(reply.Err.Message)
	}
	c.log(ctx, reply)
	return reply
}

// A call is one request on its way through the pipeline.
type call struct {
	registry.Call
	e        *Executor
	req      Request
	plan     *plan
	received time.Time
	// work is what a shutdown waits for on this request's behalf.
	work *sync.WaitGroup
	// open is the latest snapshot of the stored call, if the request joined one.
	open *calls.Call
	// logged says that the store logs this call's end.
	logged   bool
	answered atomic.Bool
}

func (e *Executor) newCall(req Request) *call {
	c := &call{e: e, req: req, received: req.Received}
	if c.received.IsZero() {
		c.received = time.Now()
	}
	c.Call = registry.Call{ID: newID(), Tool: req.Tool, Caller: cmp.Or(req.Caller, "local"), RunID: cmp.Or(req.RunID, req.Session)}
	if c.RunID == "" {
		c.RunID = c.received.UTC().Format("hour-2006-01-02T15")
	}
	c.plan = e.plan(req.Tool)
	return c
}

// pipeline is a call's whole path.
func (c *call) pipeline(ctx context.Context) Reply {
	if c.plan == nil {
		return Reply{Err: newError(UnknownTool, "unknown tool %q", redact.Head(c.Tool, 64))}
	}
	if c.req.Resume != "" {
		return c.resume(ctx)
	}
	noRoom := c.takeSlot()
	if noRoom == nil {
		defer c.e.inFlight.Add(-1)
	}
	if err := c.admit(ctx, &c.Call, c.req.Arguments); err != nil {
		return Reply{Err: err}
	}
	reviewed := c.needsApproval()
	switch {
	case noRoom != nil:
		return c.joinOrRefuse(ctx, reviewed, noRoom)
	case reviewed:
		return c.confirm(ctx)
	}
	return c.direct(ctx)
}

// takeSlot counts the call as in flight, or says why the server takes no new call.
func (c *call) takeSlot() *Error {
	e := c.e
	if c.work == &e.lateWork {
		return c.failure(InternalError, "did not run: the server is shutting down; call again", nil)
	}
	inFlight, most := e.inFlight.Add(1), e.opts.MaxInFlight
	if most > 0 && inFlight > int64(most) {
		e.inFlight.Add(-1)
		return newError(RunLimitExceeded, "The server is at its limit of %d calls in flight. Call again in a moment.", most)
	}
	return nil
}

// log reports a reply to the logger, the observer and the call log.
func (c *call) log(ctx context.Context, reply Reply) {
	e := c.e
	entry := calls.Entry{
		Time: c.received, Name: e.opts.Name, CallID: c.ID, RunID: c.RunID, Caller: c.Caller, Tool: c.Tool,
		Outcome: calls.OK, DurationMS: float64(time.Since(c.received).Microseconds()) / 1000,
	}
	if reply.Err != nil {
		entry.Outcome, entry.Cause = string(reply.Err.Kind), c.reportCause(c.ID, reply.Err)
	}
	if c.plan == nil {
		// The name is a client's text, and would make metric labels unbounded.
		entry.Tool, entry.Cause = "", reply.Err.Message
	}
	if c.open != nil && c.open.Decision != nil && c.logged {
		stored := c.open.Entry()
		entry.Decision, entry.DecidedAfterMS = stored.Decision, stored.DecidedAfterMS
	}
	if e.opts.Logger.Enabled(ctx, slog.LevelDebug) {
		e.opts.Logger.DebugContext(ctx, "call answered", "tool", entry.Tool, "call_id", c.ID, "caller", c.Caller, "outcome", entry.Outcome)
	}
	if e.opts.Observe != nil {
		e.opts.Observe(entry)
	}
	if e.shared && !c.logged && !Kind(entry.Outcome).CallAgain() {
		e.worker.Append(entry)
	}
}

// reportCause logs the cause of err, if it has one, and returns it redacted.
func (c *call) reportCause(callID string, err *Error) string {
	if err.cause == nil {
		return ""
	}
	cause := c.clean(err.cause.Error())
	c.e.opts.Logger.Error("call failed", "tool", c.Tool, "call_id", callID, "kind", string(err.Kind), "cause", cause)
	return cause
}

// storeError explains why the store refused a step, or could not take it.
func (c *call) storeError(ctx context.Context, err error) *Error {
	if refusal, ok := errors.AsType[*calls.QuotaError](err); ok {
		return c.limitError(refusal)
	}
	switch {
	case errors.Is(err, calls.ErrTooManyOpen):
		return newError(RunLimitExceeded, "You have %d requests waiting for approval, which is the limit. Wait until some are decided.", calls.MaxOpenRequests)
	case errors.Is(err, calls.ErrDamaged):
		return c.damagedError()
	case ctx.Err() != nil:
		return c.cancelled()
	}
	return c.unreachable("the store is unavailable, and the server's log says why", fmt.Errorf("store: %w", err))
}

// unreachable is the answer when the stored calls cannot be looked at. The request may be the retry
// of one of them, so nothing can be said of that call.
func (c *call) unreachable(why string, cause error) *Error {
	err := c.failure(InternalError, "cannot be called: "+why, cause)
	err.Message += " This request started nothing, but an earlier call with the same arguments may have run." +
		" Call again with the same arguments to find out."
	err.Resume = c.req.Resume
	if c.open != nil {
		err.Resume = c.open.ID
	}
	return err
}

func (c *call) cancelled() *Error { return c.failure(Cancelled, "was cancelled by its caller", nil) }

// deadline fires when the caller must be answered. Call stop when done with it.
func (c *call) deadline() (fired <-chan time.Time, stop func() bool) {
	due := c.req.GiveUpAt
	if within := c.e.opts.AnswerWithin; within >= 0 {
		latest := c.received.Add(within)
		if due.IsZero() || latest.Before(due) {
			due = latest
		}
	}
	if due.IsZero() {
		return nil, func() bool { return false }
	}
	timer := time.NewTimer(time.Until(due))
	return timer.C, timer.Stop
}

func (c *call) outOfTime() bool {
	return !c.req.GiveUpAt.IsZero() && !time.Now().Before(c.req.GiveUpAt)
}

// leaving says whether a caller that is told to call again will come back.
func (c *call) leaving(givenUp bool) calls.Leaving {
	if givenUp || isClosed(c.req.Parting) {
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

// stepContext bounds validation or a step in the store, so that neither can hold
// the answer up for long.
func (c *call) stepContext(ctx context.Context) (context.Context, context.CancelFunc) {
	left := DefaultAnswerWithin
	if c.e.opts.AnswerWithin >= 0 {
		left = max(briefStep, c.e.opts.AnswerWithin-time.Since(c.received))
	}
	return context.WithTimeout(ctx, left)
}

func newID() string {
	var id [10]byte
	_, _ = rand.Read(id[:]) // It never fails.
	// A letter in the middle keeps a redactor from taking the id for a card number.
	id[5] |= 0xa0
	return hex.EncodeToString(id[:])
}
