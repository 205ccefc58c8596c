package calls

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/registry"
)

// A State is where a call stands. Package store draws the steps between them.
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

// A Call is a stored call as it stood at ReadAt. The exported fields are worked out from its row and
// its record, and mean what those of store.Call do.
type Call struct {
	approval.Request
	Name                    string
	State                   State
	Inbox, Waiting, Damaged bool
	Decision                *approval.Decision
	RevokedBy               string
	Outcome                 *Outcome

	ExpiresAt, DecidedAt, StartedAt, FinishedAt, ReadAt time.Time

	row    storage.Call
	record record
	// redactedArguments are what the log gets of Arguments, if that is not the same.
	redactedArguments json.RawMessage
	// digest and beforeEdit are from the payload; see [Call.Bindings].
	digest     string
	beforeEdit *Binding
	// votes are the events of the votes that count.
	votes []event
	// recordUnread says that record is a stand-in for a damaged one.
	recordUnread bool
	// pendingEntries are the log entries of the steps taken since the call was read.
	pendingEntries []Entry
}

// An Outcome is the stored form of store.Outcome. Its JSON names are part of the store's format.
type Outcome struct {
	Kind    string          `json:"kind"`
	Message string          `json:"message,omitempty"`
	Result  registry.Result `json:"result,omitzero"`
	// Cause, and the result if LogResult says so, go to the log.
	Cause     string `json:"-"`
	LogResult bool   `json:"-"`
}

// A StateError means that a step came too late, or too early. Call is the call as it stands.
type StateError struct{ Call *Call }

func (e *StateError) Error() string {
	return fmt.Sprintf("request %s is already %s", e.Call.ID, e.Call.State)
}

// Reviewed reports whether the call needs, or needed, approval.
func (c *Call) Reviewed() bool { return c.row.Reviewed }

// Live reports whether an identical call joins this one. A call in the state
// [Unknown] is live until it is revoked or expires.
func (c *Call) Live() bool { return c.row.Live }

// Leased reports whether a worker is at this moment asking the port, running
// the tool, or writing the outcome to a caller.
func (c *Call) Leased() bool { return c.record.Owner != "" && c.row.LeaseUntil.After(c.ReadAt) }

// Edited reports whether the reviewer replaced the arguments.
func (c *Call) Edited() bool { return c.Decision != nil && c.Decision.EditedArguments != nil }

// applyClock takes the steps that time alone takes.
func (c *Call) applyClock() {
	now := statusOf(c.row)
	if now.state == Unknown && c.State == Running {
		c.ExpiresAt = c.row.LeaseUntil.Add(c.record.Keep)
		now.live = c.row.Live && c.ExpiresAt.After(c.ReadAt)
	}
	c.row.Live = now.live
	if now.state != c.State {
		c.lapse(now.state)
	}
	if !c.row.WaitingUntil.After(c.ReadAt) {
		c.record.Waiters = 0 // Their workers died.
	}
	c.addWaiters(0)
}

// lapse ends the call as expired or unknown, at the time when that came about.
func (c *Call) lapse(state State) {
	ended := newEvent(approval.Ended, "")
	ended.Lapsed, ended.Outcome, ended.Time = true, string(Expired), c.row.ExpiresAt.UTC()
	if state == Unknown {
		ended.Outcome, ended.Time = unknownOutcome, c.row.LeaseUntil.UTC()
	}
	c.addEvent(ended)
	c.enter(state)
}

// status is what a bare row tells of a call at the time it was read.
type status struct {
	revision     int64
	state        State
	live, leased bool
}

func statusOf(row storage.Call) status {
	s := status{row.Revision, State(row.State), row.Live, row.LeaseUntil.After(row.ReadAt)}
	switch {
	case s.state == Running:
		if !s.leased {
			s.state = Unknown
		}
	case !row.ExpiresAt.After(row.ReadAt):
		s.live = false
		if s.state.Open() {
			s.state = Expired
		}
	}
	return s
}

// refuse ends a call that cannot run although nobody denied it.
func (c *Call) refuse(o Outcome) error {
	if c.State != Pending && c.State != Approved {
		return &StateError{c}
	}
	c.end(Denied, &o)
	return nil
}

// start makes an approved call the owner's to run.
func (c *Call) start(owner string, start Start) {
	c.addEvent(newEvent(approval.Started, ""))
	c.record.StartID = start.ID
	if c.EditedArguments != nil && start.Redact != nil { // Whoever stored the edit may have had no redactor.
		c.record.RedactedEdit = ifDifferent(start.Redact(c.EditedArguments), c.EditedArguments)
	}
	c.ExpiresAt = c.ReadAt.Add(c.record.Keep)
	c.lease(owner, leaseTime)
	c.enter(Running)
	if start.Strict {
		c.pendingEntries = append(c.pendingEntries, c.Entry())
	}
}

// undoStart gives back the approval of a call whose tool was never launched.
func (c *Call) undoStart() {
	c.addEvent(newEvent(approval.StartUndone, ""))
	c.ExpiresAt = c.CreatedAt.Add(c.record.Keep)
	c.release()
	c.enter(Approved)
}

// finish also accepts a call that was given up as unknown: the truth is worth
// recording late.
func (c *Call) finish(o Outcome) error {
	if c.StartedAt.IsZero() || c.State == Done {
		return &StateError{c}
	}
	if o.Kind == unknownOutcome { // That is the same as if its worker had died now.
		c.row.LeaseUntil = c.ReadAt
		c.applyClock()
		return nil
	}
	c.end(Done, &o)
	return nil
}

func (c *Call) revoke(by string) error {
	// A damaged outcome can never be collected, so it would stay in the way.
	uncollectable := c.Damaged && c.Live() && c.State != Running
	if c.State != Pending && c.State != Approved && c.State != Unknown && !uncollectable {
		return &StateError{c}
	}
	kind := approval.Revoked
	if c.State == Unknown {
		kind = approval.Cleared
	}
	c.addEvent(newEvent(kind, by))
	c.withdraw()
	return nil
}

// withdraw ends a call with no outcome to collect.
func (c *Call) withdraw() {
	c.row.Live = false
	c.settle(Revoked, nil)
}

func (c *Call) end(state State, o *Outcome) {
	ended := newEvent(approval.Ended, "")
	ended.Outcome = deniedOutcome
	if o != nil {
		ended.Outcome = o.Kind
	}
	c.addEvent(ended)
	c.settle(state, o)
}

// settle puts the call in a state that is not open.
func (c *Call) settle(state State, o *Outcome) {
	c.Outcome, c.ExpiresAt = o, c.ReadAt.Add(c.record.Keep)
	c.release()
	c.enter(state)
}

func (c *Call) enter(state State) {
	c.State = state
	c.row.Revision++
	c.addWaiters(0)
	if state != Running {
		c.pendingEntries = append(c.pendingEntries, c.Entry())
	}
}

func (c *Call) lease(owner string, d time.Duration) {
	c.record.Owner, c.row.LeaseUntil = owner, c.ReadAt.Add(d)
	c.row.Revision++
}

func (c *Call) release() {
	c.record.Owner, c.row.LeaseUntil = "", time.Time{}
	c.row.Revision++
}

func (c *Call) addWaiters(n int) {
	c.record.Waiters = max(0, c.record.Waiters+n)
	if n > 0 {
		c.row.WaitingUntil = c.ReadAt.Add(leaseTime)
	}
	c.Waiting = c.record.Waiters > 0 && c.State.Open()
}
