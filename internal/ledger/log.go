package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/internal/storage"
)

// Outcomes in the log, beside the executor's error kinds and the states
// approved, revoked and expired.
const (
	OK        = "ok"
	Cancelled = "cancelled"
)

// An Entry is a line of the call log: the end of a call, or a decision on it.
type Entry struct {
	// Seq orders the log.
	Seq  int64     `json:"seq,omitzero"`
	Time time.Time `json:"time"`
	// Name is that of the manifest, or of the executor.
	Name    string `json:"name"`
	CallID  string `json:"call_id"`
	RunID   string `json:"run_id"`
	Caller  string `json:"caller"`
	Tool    string `json:"tool"`
	Outcome string `json:"outcome"`
	// DurationMS leaves out the wait for a decision.
	DurationMS float64 `json:"duration_ms"`
	Cause      string  `json:"cause,omitempty"`

	// The rest is set for reviewed calls alone.
	RequestID string          `json:"request_id,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// Decision is "approved", "denied" or "revoked".
	Decision        State           `json:"decision,omitempty"`
	DecidedBy       string          `json:"decided_by,omitempty"`
	DecidedAfterMS  float64         `json:"decided_after_ms,omitempty"`
	Reason          string          `json:"reason,omitempty"`
	EditedArguments json.RawMessage `json:"edited_arguments,omitempty"`
}

// Entry describes the call as the log does.
func (c *Call) Entry() Entry {
	e := Entry{Time: c.ReadAt, Name: c.Name, CallID: c.CallID, RunID: c.RunID, Caller: c.Caller, Tool: c.Tool, Outcome: string(c.State)}
	switch {
	case c.Outcome != nil:
		e.Outcome, e.Cause = c.Outcome.Kind, c.Outcome.Cause
	case c.State == Denied:
		e.Outcome = "approval-denied"
	case c.State == Unknown:
		e.Outcome, e.Cause = unknownOutcome, "the server that ran the tool stopped reporting"
	case c.State == Revoked && !c.Reviewed():
		e.Outcome = Cancelled
	}
	if c.State == Done {
		e.DurationMS = float64(c.FinishedAt.Sub(c.StartedAt).Microseconds()) / 1000
	}
	if !c.Reviewed() {
		return e
	}
	e.RequestID, e.Arguments = c.ID, c.Arguments
	if d := c.Decision; d != nil {
		e.Decision, e.DecidedBy, e.Reason, e.EditedArguments = Denied, d.DecidedBy, d.Reason, d.EditedArguments
		e.DecidedAfterMS = float64(c.DecidedAt.Sub(c.CreatedAt).Microseconds()) / 1000
		if d.Approved {
			e.Decision = Approved
		}
	}
	if c.State == Revoked {
		e.Decision, e.DecidedBy, e.Reason = Revoked, c.RevokedBy, ""
	}
	return e
}

const unknownOutcome = "outcome-unknown"

// A LogFilter selects entries. A zero field selects all.
type LogFilter struct {
	Name, CallID, RunID, Caller, Tool, Outcome string
	Since                                      time.Time
	// After and Before bound Seq. No entry appears later with a Seq below one
	// that was already visible, so After is enough to follow the log.
	After, Before int64
	// Limit keeps that many of the newest entries, or of the oldest when Oldest is set.
	Limit  int
	Oldest bool
}

// Log returns entries of the call log, oldest first.
func (s *Store) Log(ctx context.Context, f LogFilter) ([]Entry, error) {
	rows, err := s.db.Log(ctx, storage.LogQuery(f))
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal(row.Body, &entries[i]); err != nil {
			return nil, fmt.Errorf("log entry %d is damaged: %w", row.Seq, err)
		}
		entries[i].Seq = row.Seq
	}
	return entries, nil
}

func encodeEntries(entries []Entry) ([]storage.Entry, error) {
	rows := make([]storage.Entry, len(entries))
	for i, e := range entries {
		e.Time = e.Time.UTC()
		data, err := plainjson.Marshal(e)
		if err != nil {
			return nil, err
		}
		rows[i] = storage.Entry{
			Time: e.Time, Name: e.Name, CallID: e.CallID, RunID: e.RunID,
			Caller: e.Caller, Tool: e.Tool, Outcome: e.Outcome, Body: data,
		}
	}
	return rows, nil
}
