package executor

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/jsoncut"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/store"
)

// maxLoggedName is where the name of an unknown tool is cut, since it is a client's text.
const maxLoggedName = 128

// RecordRefusal enters in the log, and reports to [Options.Observe], a request that its transport has
// refused and will not pass to [Executor.Serve].
func (e *Executor) RecordRefusal(ctx context.Context, req Request, why *Error) {
	catalog, work := e.enter()
	w := &wait{call: newCall(e, catalog, req, work)}
	defer w.close()
	w.record(ctx, Reply{Err: &Error{Kind: why.Kind, Message: w.call.clean(why.Message)}})
}

// record reports a reply to the logger, the observer and the call log.
func (w *wait) record(ctx context.Context, reply Reply) {
	c, e := w.call, w.call.e
	entry := c.entry(c.received, calls.OK)
	entry.DurationMS = float64(time.Since(c.received).Microseconds()) / 1000
	if reply.Err != nil {
		entry.Outcome, entry.Cause = string(reply.Err.Kind), c.reportCause(reply.Err)
		entry.SetMessage(reply.Err.Message)
	}
	if c.plan.missing && w.stored == nil {
		entry.Tool, entry.Cause = jsoncut.Prefix(c.clean(c.Tool), maxLoggedName), entry.Message
	}
	if e.logger.Enabled(ctx, slog.LevelDebug) {
		e.logger.DebugContext(ctx, "call answered",
			"tool", entry.Tool, "call_id", c.ID, "caller", c.Caller, "outcome", entry.Outcome)
	}
	if c.catalog.Observe != nil {
		c.catalog.Observe(w.observed(entry))
	}
	if !e.sharesStore || w.loggedByStore || Kind(entry.Outcome).CallAgain() {
		return
	}
	entry.SetArguments(c.loggedArguments())
	if w.stored != nil && w.stored.Reviewed() {
		entry.RequestID, entry.Arguments = w.stored.ID, c.plan.redactArguments(w.stored.Arguments)
	}
	if reply.Err == nil && c.catalog.Log.Results {
		entry.SetResult(reply.Result)
	}
	e.worker.Append(entry)
}

// observed returns what the observer is told of an answer.
func (w *wait) observed(entry calls.Entry) store.Entry {
	observed := store.Entry{
		Time: entry.Time, Name: entry.Name, CallID: entry.CallID, RunID: entry.RunID, Caller: entry.Caller,
		Tool: entry.Tool, Outcome: entry.Outcome, DurationMS: entry.DurationMS, Cause: entry.Cause,
		Message: entry.Message, Agent: entry.Agent,
	}
	if w.call.plan.missing && w.stored == nil {
		observed.Tool = "" // A client's text would make metric labels unbounded.
	}
	if w.loggedByStore && w.stored.Decision != nil {
		stored := w.stored.Entry()
		observed.Decision, observed.DecidedAfterMS = store.State(stored.Decision), stored.DecidedAfterMS
	}
	return observed
}

func (c *call) entry(at time.Time, outcome string) calls.Entry {
	return calls.Entry{
		Time: at, Name: c.catalog.Name, CallID: c.ID, RunID: c.RunID, Caller: c.Caller, Tool: c.Tool, Outcome: outcome,
		Agent: c.Agent,
	}
}

// logsStart reports whether the tool must wait until its start is in the log.
func (c *call) logsStart() bool { return c.catalog.Log.Strict && !c.ReadOnly }

// startEntry says that a call which needs no approval is about to start.
func (c *call) startEntry() calls.Entry {
	entry := c.entry(time.Now(), calls.Started)
	entry.SetArguments(c.loggedArguments())
	return entry
}

// loggedArguments returns the call's arguments, redacted, if the log wants those of every call. They
// are as the model sent them if they were never prepared.
func (c *call) loggedArguments() json.RawMessage {
	if !c.catalog.Log.Arguments {
		return nil
	}
	if c.Arguments.JSON != nil {
		return c.plan.redactArguments(c.Arguments.JSON)
	}
	if len(c.unprepared) == 0 {
		return nil
	}
	sent, err := normalise(registry.Result{JSON: c.unprepared})
	if err != nil {
		sent = registry.Result{Text: string(c.unprepared)}
	}
	if sent.JSON == nil {
		sent.JSON = plainjson.Quote(sent.Text)
	}
	return c.plan.redactArguments(sent.JSON)
}

// reportCause logs the cause of err, if it has one, and returns it redacted.
func (c *call) reportCause(err *Error) string {
	if err.cause == nil {
		return ""
	}
	cause := c.clean(err.cause.Error())
	c.e.logger.Error("call failed", "tool", c.Tool, "call_id", c.ID, "kind", string(err.Kind), "cause", cause)
	return cause
}
