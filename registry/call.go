package registry

import (
	"context"
	"time"

	"github.com/mcptools/mcp-tools/schema"
)

// A Call is one use of a tool, as guards, rules and the tool itself see it.
type Call struct {
	// ID is made by the executor, and stays the same across retries and joins.
	ID string
	// RunID names the agent's run.
	RunID string
	// Caller names the agent.
	Caller string
	// Agent is the caller's own label for the worker that made the call, if it gave one. Nothing proves it.
	Agent string
	// Invocation is the client's id for its use of the tool, if it gave one.
	Invocation string
	// Tool is the tool's name.
	Tool string
	// ReadOnly is the tool's [Spec.ReadOnly].
	ReadOnly bool
	// Arguments have been repaired and validated. They must not be changed.
	Arguments schema.Arguments
	// ApprovedBy names those who approved the call, or whose grant did. Only the tool sees it.
	ApprovedBy []string
	// CheckBy, unless zero, is when guards and rules must be done with the
	// arguments for the caller to be answered in time. It does not bound the tool.
	CheckBy time.Time
}

// Progress says how far a tool has come.
type Progress struct {
	// Done should grow with every report.
	Done float64
	// Total is zero when unknown.
	Total   float64
	Message string
}

type callKey struct{}

type running struct {
	call     Call
	progress func(Progress)
}

// NewContext returns the context in which a handler runs for call. The
// executor makes it; a handler's own tests may too. progress may be nil.
func NewContext(ctx context.Context, call Call, progress func(Progress)) context.Context {
	return context.WithValue(ctx, callKey{}, &running{call, progress})
}

// CallFrom returns the call that a handler is serving, or the zero Call
// outside a handler.
func CallFrom(ctx context.Context) Call {
	if r, ok := ctx.Value(callKey{}).(*running); ok {
		return r.call
	}
	return Call{}
}

// ReportProgress tells the caller, if it is listening, how far the tool has come.
func ReportProgress(ctx context.Context, p Progress) {
	if r, ok := ctx.Value(callKey{}).(*running); ok && r.progress != nil {
		r.progress(p)
	}
}
