package store

import (
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
)

// An Entry is a line of the call log: the end of a call, or a decision on it.
type Entry struct {
	// Seq orders the log.
	Seq  int64     `json:"seq,omitzero"`
	Time time.Time `json:"time"`
	// Name is that of the manifest, or of the executor.
	Name   string `json:"name"`
	CallID string `json:"call_id"`
	RunID  string `json:"run_id"`
	Caller string `json:"caller"`
	// Agent is the caller's own label for its worker.
	Agent   string `json:"agent,omitempty"`
	Tool    string `json:"tool"`
	Outcome string `json:"outcome"`
	// DurationMS leaves out the wait for a decision.
	DurationMS float64 `json:"duration_ms"`
	Cause      string  `json:"cause,omitempty"`
	// Callers is how many joined callers were waiting, and so were all answered with this one
	// outcome. It is zero unless there were several.
	Callers int `json:"callers,omitempty"`
	// Damaged says that the stored entry cannot be read, so that only the fields above Cause are known.
	Damaged bool `json:"damaged,omitempty"`
	// Message says why a call failed, as its caller was told.
	Message string `json:"message,omitempty"`
	// Arguments are redacted. They are there for a reviewed call, and for any other if its executor
	// logs arguments. Result is there if it logs results; a text result is a JSON string.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
	// Cut names those of "message", "arguments" and "result" that were too long to be logged whole.
	Cut []string `json:"cut,omitempty"`
	// Lost is how many entries never reached the log, in an entry whose outcome is "lost".
	Lost int `json:"lost,omitempty"`

	// The rest is set for reviewed calls alone.
	RequestID string `json:"request_id,omitempty"`
	// Decision is "approved", "denied" or "revoked".
	Decision        State           `json:"decision,omitempty"`
	DecidedBy       string          `json:"decided_by,omitempty"`
	DecidedAfterMS  float64         `json:"decided_after_ms,omitempty"`
	Reason          string          `json:"reason,omitempty"`
	EditedArguments json.RawMessage `json:"edited_arguments,omitempty"`
	// Unverified says that a name among the deciders is only a claim: that of a port, of a printed link's
	// holder, or of the system's user.
	Unverified bool `json:"unverified,omitempty"`
	// ApprovedBy names everybody who approved, if there were several.
	ApprovedBy []string `json:"approved_by,omitempty"`
	// Grant is the id of the grant that approved the call, or that the entry is about.
	Grant string `json:"grant,omitempty"`
	// Condition is that of a grant that was made.
	Condition string `json:"condition,omitempty"`
}

func publicEntry(e calls.Entry) Entry {
	return Entry{
		Seq: e.Seq, Time: e.Time, Name: e.Name, CallID: e.CallID, RunID: e.RunID, Caller: e.Caller, Tool: e.Tool,
		Agent: e.Agent, Outcome: e.Outcome, DurationMS: e.DurationMS, Cause: e.Cause,
		Callers: e.Callers, Damaged: e.Damaged,
		RequestID: e.RequestID, Arguments: e.Arguments, Decision: State(e.Decision), DecidedBy: e.DecidedBy,
		DecidedAfterMS: e.DecidedAfterMS, Reason: e.Reason, EditedArguments: e.EditedArguments,
		ApprovedBy: e.ApprovedBy, Grant: e.Grant, Condition: e.Condition,
		Message: e.Message, Result: e.Result, Cut: e.Cut, Lost: e.Lost, Unverified: e.Unverified,
	}
}

// Failed is the Outcome of a [LogFilter] that selects every entry that ends a call without a result: each
// kind of error, and a request that was revoked or expired.
const Failed = calls.Failed

// A LogFilter selects entries. A zero field selects all.
type LogFilter struct {
	Name string
	// CallID and RunID select the entries of that id or, if there are none, those whose id starts so.
	CallID, RunID string
	Caller        string
	// Tool is a name, or a pattern with *, ? and sets such as [a-f].
	Tool string
	// Search is text that an entry's JSON must have somewhere. The case of A to Z does not count.
	Search string
	// Outcome is one outcome, or [Failed].
	Outcome string
	// Since is the first time that is selected, and Until the first that is not.
	Since, Until time.Time
	// After and Before bound Seq. No entry appears later with a Seq below one
	// that was already visible, so After is enough to follow the log.
	After, Before int64
	// Limit keeps that many of the newest entries, or of the oldest when Oldest is set.
	Limit  int
	Oldest bool
	// Brief reads only Seq, Time and the fields that can be selected by, and so never a large entry.
	Brief bool
}

// Log returns entries of the call log, oldest first.
func (s *Store) Log(ctx context.Context, f LogFilter) ([]Entry, error) {
	stored, err := s.inner().Log(ctx, calls.LogFilter(f))
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(stored))
	for i, e := range stored {
		entries[i] = publicEntry(e)
	}
	return entries, nil
}

// Entries is [Store.Log] for entries that may be too large to hold all at once. An error is the
// last thing that it yields.
func (s *Store) Entries(ctx context.Context, f LogFilter) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for e, err := range s.inner().Entries(ctx, calls.LogFilter(f)) {
			if !yield(publicEntry(e), err) {
				return
			}
		}
	}
}
