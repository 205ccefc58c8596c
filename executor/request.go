package executor

import (
	"encoding/json"
	"time"

	"github.com/mcptools/mcp-tools/registry"
)

// A Request asks for one call. Nothing in it can approve anything.
type Request struct {
	Tool string
	// Arguments are a JSON object, as the model wrote it.
	Arguments json.RawMessage
	// Caller names the agent. The default is "local".
	Caller string
	// Agent labels the call for reviewers and the log, as the caller's own claim. It decides nothing.
	Agent string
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
	// MayUse, if set, says which tools the caller may use. A [HelperTool] is always one of them,
	// but knows only the calls of the others.
	MayUse func(tool string) bool
	// GiveUpAt, unless zero, is when the caller stops waiting for good. It is
	// answered by then, and the next identical call may take over at once.
	GiveUpAt time.Time
	// Progress, if set, gets the tool's reports until the call is answered.
	Progress func(registry.Progress)
	// Parting is closed when the caller has closed its input, as at the end of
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
