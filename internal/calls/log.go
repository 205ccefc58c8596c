package calls

import (
	"encoding/json"
	"time"
)

// Outcomes in the log, beside the executor's error kinds and the states
// approved, revoked and expired.
const (
	OK        = "ok"
	Cancelled = "cancelled"
	// Started is written before a tool is launched, under a strict log. StartUndone takes it back.
	Started     = "started"
	StartUndone = "start-undone"
	// Cleared is a reviewer's word that an unknown outcome has been looked into.
	Cleared = "cleared"
)

// An Entry is the stored form of store.Entry. Its JSON names are part of the store's format.
type Entry struct {
	Seq             int64           `json:"seq,omitzero"`
	Time            time.Time       `json:"time"`
	Name            string          `json:"name"`
	CallID          string          `json:"call_id"`
	RunID           string          `json:"run_id"`
	Caller          string          `json:"caller"`
	Tool            string          `json:"tool"`
	Outcome         string          `json:"outcome"`
	DurationMS      float64         `json:"duration_ms"`
	Cause           string          `json:"cause,omitempty"`
	Callers         int             `json:"callers,omitempty"`
	Damaged         bool            `json:"damaged,omitempty"`
	RequestID       string          `json:"request_id,omitempty"`
	Arguments       json.RawMessage `json:"arguments,omitempty"`
	Decision        State           `json:"decision,omitempty"`
	DecidedBy       string          `json:"decided_by,omitempty"`
	DecidedAfterMS  float64         `json:"decided_after_ms,omitempty"`
	Reason          string          `json:"reason,omitempty"`
	EditedArguments json.RawMessage `json:"edited_arguments,omitempty"`
	ApprovedBy      []string        `json:"approved_by,omitempty"`
	Grant           string          `json:"grant,omitempty"`
	Condition       string          `json:"condition,omitempty"`
	Message         string          `json:"message,omitempty"`
	Result          json.RawMessage `json:"result,omitempty"`
	Cut             []string        `json:"cut,omitempty"`
	Lost            int             `json:"lost,omitempty"`
}

// Entry describes the call as the log does.
func (c *Call) Entry() Entry {
	e := Entry{
		Time: c.ReadAt, Name: c.Name, CallID: c.CallID, RunID: c.RunID, Caller: c.Caller, Tool: c.Tool,
		Outcome: string(c.State),
	}
	switch {
	case c.Outcome != nil:
		e.Outcome, e.Cause = c.Outcome.Kind, c.Outcome.Cause
	case c.State == Denied:
		e.Outcome = deniedOutcome
	case c.State == Unknown:
		e.Outcome, e.Cause = unknownOutcome, "the server that ran the tool stopped reporting"
	case c.State == Revoked && !c.Reviewed():
		e.Outcome = Cancelled
	}
	if c.State == Done {
		e.DurationMS = float64(c.FinishedAt.Sub(c.StartedAt).Microseconds()) / 1000
	}
	if !c.State.Open() && c.record.Waiters > 1 {
		e.Callers = c.record.Waiters
	}
	if !c.Reviewed() {
		return e
	}
	e.RequestID, e.Arguments = c.ID, c.Arguments
	if d := c.Decision; d != nil {
		e.Decision, e.DecidedBy, e.Reason, e.EditedArguments = Denied, d.DecidedBy, d.Reason, d.EditedArguments
		e.DecidedAfterMS = float64(c.DecidedAt.Sub(c.CreatedAt).Microseconds()) / 1000
		if d.Approved {
			e.Decision, e.Grant = Approved, d.Grant
		}
		if d.Approved && len(c.Votes) > 1 {
			for _, vote := range c.Votes {
				e.ApprovedBy = append(e.ApprovedBy, vote.By)
			}
		}
	}
	if c.State == Revoked {
		e.Decision, e.DecidedBy, e.Reason = Revoked, c.RevokedBy, ""
	}
	return e
}

// voteEntry describes an approval that is not the last that its request needs.
func (c *Call) voteEntry(vote event) Entry {
	e := c.Entry()
	e.Outcome, e.Decision, e.DecidedBy, e.Reason = "voted", Approved, vote.By, vote.Reason
	e.EditedArguments = c.EditedArguments
	return e
}

const (
	unknownOutcome = "outcome-unknown"
	deniedOutcome  = "approval-denied"
)
