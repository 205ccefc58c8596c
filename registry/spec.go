package registry

import (
	"context"
	"encoding/json"
	"time"

	"github.com/mcptools/mcp-tools/schema"
)

// DefaultTimeout bounds a tool whose [Spec] sets no timeout.
const DefaultTimeout = time.Minute

// A Handler does a tool's work. Its arguments have passed the tool's schema,
// and it must not change them. It should return promptly once ctx is done.
//
// The message of an error made by [Errorf] is shown to the model. Any other
// error is a failure, whose text goes to the log alone.
type Handler func(ctx context.Context, args schema.Arguments) (Result, error)

// A Spec declares a tool.
type Spec struct {
	// Name is 1 to 64 letters, digits, '_' or '-'.
	Name string
	// Title is an optional name for people, which clients show.
	Title string
	// Description tells the model what the tool does and when to use it.
	Description string
	// InputSchema is a JSON Schema of the arguments. Without one the tool takes none.
	InputSchema json.RawMessage
	// OutputSchema optionally describes the result.
	OutputSchema json.RawMessage
	// Handler runs the tool. Only the executor calls it.
	Handler Handler

	// Check refuses arguments for a reason that the schema cannot express. It
	// runs before any approval, and its error's text is shown to the model.
	Check func(schema.Arguments) error
	// Confirm reports whether a call needs approval; see [Always]. If it
	// panics, the call does. Nil means that no call does.
	Confirm func(Call) bool
	// Destination says, without secrets, where the tool's effect lands: a
	// command line, a URL, a database. An approval given for one destination is
	// never spent on another.
	Destination string
	// Effect words a call for its reviewers, without secrets: as the command
	// line or the request that it makes. By default they see the Destination.
	Effect func(Call) string

	// ReadOnly promises that the tool changes nothing.
	ReadOnly bool
	// Idempotent promises that a repeated call has no further effect.
	Idempotent bool
	// Destructive and OpenWorld are MCP's hints that the tool may destroy data, and that it reaches beyond a
	// closed system. They are listed for clients, and decide nothing here. Nil lists no hint.
	Destructive, OpenWorld *bool
	// Retries is how often a failed run is tried again. It needs ReadOnly or
	// Idempotent, and a tool with Confirm is never retried.
	Retries int
	// Timeout bounds each attempt. The default is [DefaultTimeout].
	Timeout time.Duration
	// MaxResultBytes, unless zero, is where this tool's answers are cut, in place of the executor's limit.
	MaxResultBytes int
	// Cache, unless zero, is how long a result answers the same caller's calls
	// with the same arguments, without another run. It needs ReadOnly, and a
	// tool that never needs approval.
	Cache time.Duration
	// Targets lists the targets that offer the tool. Empty means every target.
	Targets []string
}

// Always is the [Spec.Confirm] of a tool whose every call needs approval.
func Always(Call) bool { return true }
