package executor

import (
	"fmt"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// A Kind classifies an [Error]. Test for one with [errors.Is].
type Kind string

// The kinds that a model can act on, and is given as a result.
const (
	ToolArgsInvalid  Kind = "tool-args-invalid"
	ToolError        Kind = "tool-error"
	ApprovalDenied   Kind = "approval-denied"
	GuardrailBlocked Kind = "guardrail-blocked"
	RunLimitExceeded Kind = "run-limit-exceeded"
	ApprovalPending  Kind = "approval-pending"
	ToolRunning      Kind = "tool-running"
	OutcomeUnknown   Kind = "outcome-unknown"
)

// The kinds that are raised instead.
const (
	ToolFailed    Kind = "tool-failed"
	ToolTimeout   Kind = "tool-timeout"
	InternalError Kind = "internal-error"
	UnknownTool   Kind = "unknown-tool"
	// Cancelled is for a caller whose context ended.
	Cancelled Kind = calls.Cancelled
)

func (k Kind) Error() string { return string(k) }

// Raised reports whether the kind is a protocol error and not a tool result.
func (k Kind) Raised() bool {
	return k == ToolFailed || k == ToolTimeout || k == InternalError || k == UnknownTool || k == Cancelled
}

// CallAgain reports whether the call is still open.
func (k Kind) CallAgain() bool { return k == ApprovalPending || k == ToolRunning }

// An Error is any answer but a result.
type Error struct {
	Kind Kind
	// Message is safe to show to a model, and tells it what to do next.
	Message string
	// Resume comes with the call-again kinds, and with an [InternalError] after
	// which the call may still be open; see [Request.Resume].
	Resume string
	// GivenUp says that [Request.GiveUpAt] has passed, so the open call is no
	// longer kept for this invocation.
	GivenUp bool

	// cause is for the log alone.
	cause error
}

func (e *Error) Error() string { return string(e.Kind) + ": " + e.Message }

// Unwrap returns the kind.
func (e *Error) Unwrap() error { return e.Kind }

// JSON returns the text that a model gets: {"error":{"kind":…,"message":…}}.
func (e *Error) JSON() []byte {
	kind, message := plainjson.Quote(string(e.Kind)), plainjson.Quote(e.Message)
	return fmt.Appendf(nil, `{"error":{"kind":%s,"message":%s}}`, kind, message)
}

func newError(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// failure is a raised error. It names the tool and the call, and keeps the cause for the log.
func (c *call) failure(kind Kind, what string, cause error) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf("%s %s (call %s).", c.Tool, what, c.ID), cause: cause}
}
