package executor

import (
	"context"
	"log/slog"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/store"
)

// record reports a reply to the logger, the observer and the call log.
func (w *wait) record(ctx context.Context, reply Reply) {
	c, e := w.call, w.call.e
	entry := calls.Entry{
		Time: c.received, Name: c.catalog.Name, CallID: c.ID, RunID: c.RunID, Caller: c.Caller, Tool: c.Tool,
		Outcome: calls.OK, DurationMS: float64(time.Since(c.received).Microseconds()) / 1000,
	}
	if reply.Err != nil {
		entry.Outcome, entry.Cause = string(reply.Err.Kind), c.reportCause(reply.Err)
	}
	if c.plan.missing && w.stored == nil {
		// The name is a client's text, and would make metric labels unbounded.
		entry.Tool, entry.Cause = "", reply.Err.Message
	}
	if w.loggedByStore && w.stored.Decision != nil {
		stored := w.stored.Entry()
		entry.Decision, entry.DecidedAfterMS = stored.Decision, stored.DecidedAfterMS
	}
	if e.logger.Enabled(ctx, slog.LevelDebug) {
		e.logger.DebugContext(ctx, "call answered",
			"tool", entry.Tool, "call_id", c.ID, "caller", c.Caller, "outcome", entry.Outcome)
	}
	if c.catalog.Observe != nil {
		c.catalog.Observe(store.Entry{
			Time: entry.Time, Name: entry.Name, CallID: entry.CallID, RunID: entry.RunID, Caller: entry.Caller,
			Tool: entry.Tool, Outcome: entry.Outcome, DurationMS: entry.DurationMS, Cause: entry.Cause,
			Decision: store.State(entry.Decision), DecidedAfterMS: entry.DecidedAfterMS,
		})
	}
	if e.sharesStore && !w.loggedByStore && !Kind(entry.Outcome).CallAgain() {
		e.worker.Append(entry)
	}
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
