package executor

import (
	"context"
	"log/slog"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/store"
)

// Defaults for [Options].
const (
	DefaultTarget         = "camel"
	DefaultAnswerWithin   = 8 * time.Second
	DefaultExpires        = 24 * time.Hour
	DefaultMaxResultBytes = 64 << 10
)

// MaxLoggedBytes is where a message, arguments or a result is cut for the call log.
const MaxLoggedBytes = calls.MaxLoggedBytes

// HoldOpen is the [Options.AnswerWithin] that makes every call wait for its outcome.
const HoldOpen time.Duration = -1

// Options configure an executor. The zero value works, and denies every call
// that needs confirmation.
type Options struct {
	// Name keeps this executor's approvals and limits apart from those of
	// others that share the store.
	Name string
	// Target selects the tools on offer. The default is [DefaultTarget].
	Target string
	// Port decides the calls that need confirmation.
	Port approval.Port
	// Expires is how long a request, an approval or an uncollected outcome is
	// kept. The default is [DefaultExpires].
	Expires time.Duration
	// AnswerWithin is the longest that a caller waits before it is told to call
	// again. The default is [DefaultAnswerWithin]; see also [HoldOpen].
	AnswerWithin time.Duration
	// Guards apply in order.
	Guards []Guard
	// Confirms add to each tool's own Confirm. Every one that holds adds a requirement.
	Confirms []Confirm
	// Previews show reviewers what a call would do.
	Previews []Preview
	// Limits and Budgets all apply.
	Limits  []Limit
	Budgets []Budget
	// Evaluate reads the conditions of grants. Without it, a grant that has one covers nothing.
	Evaluate approval.Evaluator
	// FindReviewer, if set, returns a granter as they are known now, or false if they are no longer a
	// reviewer, which ends their grants. A grant also ends if they could no longer have made it.
	FindReviewer func(approval.Reviewer) (approval.Reviewer, bool)
	// AllowUnmatchedPatterns lets a guard or a limit name tools that the registry
	// lacks, as when another server has withdrawn them. Otherwise that is an error.
	AllowUnmatchedPatterns bool
	// MaxInFlight, unless zero, is the most calls that may be waiting or
	// running at once. One more is refused with [RunLimitExceeded].
	MaxInFlight int
	// MaxResultBytes is where an answer is cut, unless its tool has a limit of its own.
	// The default is [DefaultMaxResultBytes].
	MaxResultBytes int
	// HelperTools are offered after the registry's tools, on every target.
	HelperTools []HelperTool
	// Store keeps open calls, limits and the call log. The default is in
	// memory, and logs only reviewed calls. The executor does not close it.
	Store *store.Store
	// Log says what the call log holds, and for how long.
	Log LogOptions
	// Observe, if set, is told of every answer, the call-again ones included. It
	// must not block.
	Observe func(store.Entry)
	// Logger gets the cause of each failure. The default is [slog.Default].
	Logger *slog.Logger
}

// LogOptions configure the call log.
type LogOptions struct {
	// Arguments and Results enter those of every call, redacted, and cut at [MaxLoggedBytes]. The
	// arguments of a reviewed call are always entered, and whole.
	Arguments, Results bool
	// Keep is the least time for which entries are kept. The default is 30 days. Each entry is stored
	// with it, so that no other process cuts the entry sooner.
	Keep time.Duration
	// Strict starts a tool that is not read-only only once the store has durably entered that it does.
	Strict bool
}

// A Guard inspects calls. Each of its functions is optional. Guards fail
// closed: an error or a panic blocks, but only the message of [Block] reaches
// the model. They are on the call's path, so they must be quick.
type Guard struct {
	// Tools are the names of the tools guarded, as [path.Match] patterns. None means all.
	Tools []string
	// Except are the patterns of tools that are left out.
	Except []string
	// Arguments runs before approval, and again on a reviewer's edit.
	Arguments func(ctx context.Context, call registry.Call) error
	// Result may rewrite or block what the tool returned.
	Result func(ctx context.Context, call registry.Call, result registry.Result) (registry.Result, error)
	// Redact rewrites text on its way out: a text result, each key, string and number of a JSON
	// result or of logged or announced arguments, and error messages. field is the key under which
	// a JSON value stands, and otherwise "".
	Redact func(field, text string) string
}

// A Limit bounds how often a set of tools runs, counted over the whole set.
type Limit struct {
	// Tools are the names of the tools counted, as [path.Match] patterns. None means all.
	Tools []string
	// Except are the patterns of tools that are left out.
	Except []string
	// MaxCalls, unless zero, is the most calls in one run.
	MaxCalls int
	// Rate, unless zero, is the most calls by one caller in any period of length Per.
	Rate int
	Per  time.Duration
}

// Block returns the error with which a guard blocks a call and tells the model why.
func Block(message string) error {
	return &Error{Kind: GuardrailBlocked, Message: message}
}
