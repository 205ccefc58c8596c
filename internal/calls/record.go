package calls

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// recordVersion is the version of the records that this release writes.
const recordVersion = 2

var (
	// ErrDamaged means that a call's stored record cannot be read.
	ErrDamaged = errors.New("the stored record of this request is damaged; it can only be revoked")
	// ErrNewerRecord means that a step would have rewritten a record that this release cannot fully read.
	ErrNewerRecord = errors.New("a newer release of mcp-tools wrote this request; upgrade this one")
)

// A record is the stored form of a call, less its payload. It is rewritten at every step, so it is
// kept small. Its JSON names are part of the store's format.
type record struct {
	Version int `json:"version"`

	Name   string `json:"name"`
	Tool   string `json:"tool"`
	Caller string `json:"caller"`
	Agent  string `json:"agent,omitempty"`
	CallID string `json:"call_id"`
	RunID  string `json:"run_id"`
	// ExplicitRun says that the agent named the run, so that the call belongs to that run alone.
	ExplicitRun bool `json:"explicit_run,omitempty"`
	// Validity and Destination are digests of the tool when the call was made; see [Validity].
	Validity    string `json:"validity"`
	Destination string `json:"destination,omitempty"`
	Inbox       bool   `json:"inbox,omitempty"`
	// Keep is how long an outcome waits to be collected.
	Keep     time.Duration      `json:"keep"`
	Previous *approval.Previous `json:"previous,omitempty"`
	Refused  *approval.Previous `json:"refused,omitempty"`
	Twins    []string           `json:"twins,omitempty"`

	ReadOnly bool `json:"read_only,omitempty"`

	Summary string `json:"summary,omitempty"`
	Gist    string `json:"gist,omitempty"`
	// ViewedEdits is the count of edits that Summary and the payload's view are for.
	ViewedEdits int    `json:"viewed_edits,omitempty"`
	Replaces    string `json:"replaces,omitempty"`
	// Void says that the preview changed after the approval. ReplacedBy is the call that then took its place.
	Void       bool   `json:"void,omitempty"`
	ReplacedBy string `json:"replaced_by,omitempty"`

	// Requirements and Events only ever grow at the end.
	Requirements []approval.Requirement `json:"requirements,omitempty"`
	Events       []event                `json:"events"`
	// Edit is the latest reviewer's edit. The log has the earlier ones.
	Edit json.RawMessage `json:"edit,omitempty"`
	// RedactedEdit is what the log gets of Edit, if that is not the same.
	RedactedEdit json.RawMessage `json:"redacted_edit,omitempty"`
	// LoggedArguments and LoggedCut go into the entries of a call that needed no approval.
	LoggedArguments json.RawMessage `json:"logged_arguments,omitempty"`
	LoggedCut       []string        `json:"logged_cut,omitempty"`

	// LogKeep is how long the call's entries are kept, whichever process writes them.
	LogKeep time.Duration `json:"log_keep,omitempty"`

	Budgets []approval.BudgetUse `json:"budgets,omitempty"`
	// BudgetsBeforeEdit are those that the latest editor saw.
	BudgetsBeforeEdit []approval.BudgetUse `json:"budgets_before_edit,omitempty"`
	Outcome           *Outcome             `json:"outcome,omitempty"`

	// Owner is the worker that holds, or last held, the lease.
	Owner string `json:"owner,omitempty"`
	// StartID tells one attempt to start the call from another; see [Worker.UndoStart].
	StartID string `json:"start_id,omitempty"`
	// Invocation is the one that the call belongs to, or last belonged to.
	Invocation string `json:"invocation,omitempty"`
	// ClaimedUntil keeps the call for that invocation between two of its requests.
	ClaimedUntil time.Time `json:"claimed_until,omitzero"`
	Waiters      int       `json:"waiters,omitempty"`
}

// A payload is the part of a request that may be large. Only an edit and its view rewrite it.
type payload struct {
	Arguments   json.RawMessage `json:"arguments"`
	Schema      json.RawMessage `json:"schema,omitempty"`
	Description string          `json:"description,omitempty"`
	// Redacted is what the log gets of Arguments, if that is not the same.
	Redacted json.RawMessage `json:"redacted,omitempty"`
	View
	BeforeEdit *Binding `json:"before_edit,omitempty"`
}

// newCall returns the call that a row and its record describe.
func newCall(row storage.Call, r record) *Call {
	c := &Call{
		Request: approval.Request{
			ID: row.ID, CallID: r.CallID, RunID: r.RunID, Caller: r.Caller, Tool: r.Tool,
			Previous: r.Previous, Refused: r.Refused, Twins: r.Twins, Budgets: r.Budgets,
			Agent: r.Agent, Summary: r.Summary, Replaces: r.Replaces,
		},
		Name: r.Name, State: State(row.State), Inbox: r.Inbox, Outcome: r.Outcome,
		ExpiresAt: row.ExpiresAt.UTC(), ReadAt: row.ReadAt.UTC(),
		row: row, record: r,
	}
	for _, e := range r.Events {
		c.showEvent(e)
	}
	c.showVotes()
	return c
}

// decode returns the call in row as it stands at the time the row was read. If the record cannot be
// read, the call is marked as damaged and has only what the row's columns say.
func decode(row storage.Call) *Call {
	var r record
	err := json.Unmarshal(row.Body, &r)
	damaged := err != nil || r.Version != recordVersion || len(r.Events) == 0
	if damaged {
		r = record{Version: r.Version, Name: row.Scope, Caller: row.Caller, Keep: damagedKeep}
	}
	if !damaged {
		row.Body = nil
	}
	c := newCall(row, r)
	c.Damaged, c.recordUnread = damaged, damaged
	if row.Payload != nil {
		c.setPayload(row.Payload)
	}
	c.applyClock()
	c.syncRow()
	return c
}

// damagedKeep stands in for the Keep of a record that cannot be read.
const damagedKeep = 24 * time.Hour

func (c *Call) setPayload(stored []byte) {
	c.row.Payload = nil
	if !c.Reviewed() {
		return
	}
	var p payload
	err := json.Unmarshal(stored, &p)
	if err != nil || p.Arguments == nil {
		c.Damaged = true
		return
	}
	c.usePayload(p)
}

func (c *Call) usePayload(p payload) {
	c.Arguments, c.Schema, c.Description, c.redactedArguments = p.Arguments, p.Schema, p.Description, p.Redacted
	c.Effect, c.Preview, c.digest, c.beforeEdit = p.Effect, p.Preview, p.Digest, p.BeforeEdit
}

func (c *Call) payload() payload {
	return payload{
		Arguments: c.Arguments, Schema: c.Schema, Description: c.Description, Redacted: c.redactedArguments,
		View: View{Effect: c.Effect, Preview: c.Preview, Digest: c.digest}, BeforeEdit: c.beforeEdit,
	}
}

// A reader is a database or a transaction.
type reader func(storage.Query) ([]storage.Call, error)

// loadPayload gives a reviewed call its arguments and schema, unless it has them.
func (c *Call) loadPayload(read reader) error {
	if c.Arguments != nil || c.Damaged || !c.Reviewed() {
		return nil
	}
	rows, err := read(storage.Query{IDs: []string{c.ID}, Detail: storage.WithPayload})
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return ErrNotFound
	}
	c.setPayload(rows[0].Payload)
	return nil
}

// needPayload is loadPayload for a step that cannot do without.
func (c *Call) needPayload(read reader) error {
	if err := c.loadPayload(read); err != nil {
		return err
	}
	if c.Damaged {
		return ErrDamaged
	}
	return nil
}

// first decodes the first row of a query's answer.
func first(rows []storage.Call, err error) (*Call, error) {
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, ErrNotFound
	}
	return decode(rows[0]), nil
}

// all decodes a query's answer.
func all(rows []storage.Call, err error) ([]*Call, error) {
	calls := make([]*Call, len(rows))
	for i, row := range rows {
		calls[i] = decode(row)
	}
	return calls, err
}

// syncRow copies to the call's row what queries need to see.
func (c *Call) syncRow() {
	c.row.State = string(c.State)
	c.row.ExpiresAt = c.ExpiresAt
	c.row.KeepUntil = c.ExpiresAt.Add(c.record.Keep)
	if c.Reviewed() {
		c.row.KeepUntil = c.ExpiresAt.Add(RequestRetention)
	}
}

// put writes the call, and logs the steps that it has taken.
func put(tx storage.Tx, c *Call) error {
	if c.record.Version > recordVersion {
		return ErrNewerRecord
	}
	c.syncRow()
	row := c.row
	c.row.Payload = nil
	// What is left of a damaged record stays as it is, for somebody to look into.
	if !c.recordUnread {
		c.record.Outcome, c.record.Twins, c.record.Budgets = c.Outcome, c.Twins, c.Budgets
		body, err := plainjson.Marshal(c.record)
		if err != nil {
			return fmt.Errorf("encode request %s: %w", c.ID, err)
		}
		row.Body = body
	}
	entries, err := c.takeEntries(tx)
	if err != nil {
		return err
	}
	if err := tx.PutCall(row); err != nil || len(entries) == 0 {
		return err
	}
	return tx.Append(entries)
}

// takeEntries returns the log entries of the steps taken since the call was read.
func (c *Call) takeEntries(tx storage.Tx) ([]storage.Entry, error) {
	entries := c.pendingEntries
	c.pendingEntries = nil
	if len(entries) == 0 {
		return nil, nil
	}
	if err := c.loadPayload(tx.Calls); err != nil {
		return nil, err
	}
	for i := range entries {
		entries[i].Keep = c.record.LogKeep
		entries[i].Arguments = c.loggedArguments()
		if !c.Reviewed() {
			entries[i].Arguments = c.record.LoggedArguments
			entries[i].Cut = append(entries[i].Cut, c.record.LoggedCut...)
		}
	}
	return encodeEntries(entries)
}
