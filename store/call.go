package store

import (
	"errors"
	"fmt"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/registry"
)

// A State is where a call stands:
//
//	pending ──▶ approved ──▶ running ──▶ done
//	   │           │            │          ▲
//	   ▼           ▼            ▼          │ its worker was only late
//	denied, revoked, expired    unknown ───┘
//	                            └──▶ revoked
//
// Once its tool has been launched, nothing leads a call back to approved, so an
// approval is spent at most once.
type State string

// The states. The first three are open.
const (
	Pending  State = "pending"
	Approved State = "approved"
	Running  State = "running"
	Done     State = "done"
	Denied   State = "denied"
	Revoked  State = "revoked"
	Expired  State = "expired"
	Unknown  State = "unknown"
)

// Open reports whether the call may yet run, or is running.
func (s State) Open() bool { return s == Pending || s == Approved || s == Running }

// A Call is a snapshot of a call that outlives one request: one that needs
// approval, or a slow one.
type Call struct {
	approval.Request
	// Name is that of the manifest, or of the executor.
	Name  string `json:"name"`
	State State  `json:"state"`
	// Inbox says that a person decides the request, through [Store.Review].
	Inbox bool `json:"inbox"`
	// Waiting says that an agent is waiting for the call at this moment.
	Waiting bool `json:"waiting"`
	// Damaged says that the stored call cannot be read whole. It never runs, and can only be revoked.
	Damaged bool `json:"damaged,omitempty"`
	// ExpiresAt is when the request, its approval or its outcome lapses.
	ExpiresAt time.Time `json:"expires_at"`

	Decision  *approval.Decision `json:"decision,omitempty"`
	RevokedBy string             `json:"revoked_by,omitempty"`
	Outcome   *Outcome           `json:"outcome,omitempty"`

	DecidedAt  time.Time `json:"decided_at,omitzero"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	// ReadAt is the store's time when the snapshot was taken.
	ReadAt time.Time `json:"-"`

	stored calls.Call
}

// An Outcome is how a call ended, as the model is told.
type Outcome struct {
	// Kind is [OK] or an error kind.
	Kind    string          `json:"kind"`
	Message string          `json:"message,omitempty"`
	Result  registry.Result `json:"result,omitzero"`
	// Cause is why the call failed. It is kept in the log alone.
	Cause string `json:"-"`
}

// A StateError means that a step came too late, or too early.
type StateError struct {
	// Call is the call as it stands.
	Call *Call
}

func (e *StateError) Error() string {
	c, by := e.Call, ""
	switch {
	case c.State == Revoked && c.RevokedBy != "":
		by = " by " + c.RevokedBy
	case c.Decision == nil || c.Decision.DecidedBy == "":
	case c.State == Approved, c.State == Denied && !c.Decision.Approved: // An approved request can be refused later.
		by = " by " + c.Decision.DecidedBy
	}
	return fmt.Sprintf("request %s is already %s%s", c.ID, c.State, by)
}

// OK is the kind of an outcome that is no error.
const OK = calls.OK

// Reviewed reports whether the call needs, or needed, approval.
func (c *Call) Reviewed() bool { return c.stored.Reviewed() }

// Live reports whether an identical call joins this one. A call in the state
// [Unknown] is live until it is revoked or expires.
func (c *Call) Live() bool { return c.stored.Live() }

// Leased reports whether a worker is at this moment asking the port, running
// the tool, or writing the outcome to a caller.
func (c *Call) Leased() bool { return c.stored.Leased() }

// Edited reports whether the reviewer replaced the arguments.
func (c *Call) Edited() bool { return c.Decision != nil && c.Decision.EditedArguments != nil }

// HasVoted reports whether one of the request's Votes is the reviewer's, under whichever name.
func (c *Call) HasVoted(reviewer approval.Reviewer) bool { return c.stored.HasVoted(reviewer) }

// Entry describes the call as the log does.
func (c *Call) Entry() Entry { return publicEntry(c.stored.Entry()) }

func publicCall(c *calls.Call) *Call {
	if c == nil {
		return nil
	}
	return &Call{
		Request: c.Request, Name: c.Name, State: State(c.State), Inbox: c.Inbox, Waiting: c.Waiting,
		Damaged: c.Damaged, ExpiresAt: c.ExpiresAt, Decision: c.Decision, RevokedBy: c.RevokedBy,
		Outcome: publicOutcome(c.Outcome), DecidedAt: c.DecidedAt, StartedAt: c.StartedAt, FinishedAt: c.FinishedAt,
		ReadAt: c.ReadAt, stored: *c,
	}
}

func publicOutcome(o *calls.Outcome) *Outcome {
	if o == nil {
		return nil
	}
	return &Outcome{Kind: o.Kind, Message: o.Message, Result: o.Result, Cause: o.Cause}
}

func publicResult(c *calls.Call, err error) (*Call, error) {
	late, isLate := errors.AsType[*calls.StateError](err)
	if isLate {
		err = &StateError{Call: publicCall(late.Call)}
	}
	return publicCall(c), err
}
