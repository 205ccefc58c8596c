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
	// Voted is an approval that is not the last that its request needs.
	Voted        = "voted"
	Granted      = "granted"
	GrantRevoked = "grant-revoked"
	// Started is written before a tool is launched, under a strict log. StartUndone takes it back.
	Started     = "started"
	StartUndone = "start-undone"
	// Cleared is a reviewer's word that an unknown outcome has been looked into.
	Cleared = "cleared"
	// Lost counts entries that never reached the log.
	Lost = "lost"
)

// An Entry is the stored form of store.Entry. Its JSON names are part of the store's format.
type Entry struct {
	Seq             int64           `json:"seq,omitzero"`
	Time            time.Time       `json:"time"`
	Name            string          `json:"name"`
	CallID          string          `json:"call_id"`
	RunID           string          `json:"run_id"`
	Caller          string          `json:"caller"`
	Agent           string          `json:"agent,omitempty"`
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
	Unverified      bool            `json:"unverified,omitempty"`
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

	// Keep is how long the entry's writer wants it kept. Zero is [LogRetention].
	Keep time.Duration `json:"-"`
}

const (
	unknownOutcome = "outcome-unknown"
	deniedOutcome  = "approval-denied"
)
