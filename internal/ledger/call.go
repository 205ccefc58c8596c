package ledger

import (
	"fmt"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/storage"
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
// Nothing leads back to approved, so an approval is spent at most once.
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

	row   storage.Call
	books books
	// trail holds the log entries of the steps taken since the call was read.
	trail []Entry
}

// books are the parts of a call that only workers care about.
type books struct {
	Definition string `json:"definition"`
	// Keep is how long an outcome waits to be collected.
	Keep time.Duration `json:"keep"`
	// Owner is the worker that holds, or last held, the lease.
	Owner   string `json:"owner,omitempty"`
	Waiters int    `json:"waiters,omitempty"`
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
	case (c.State == Approved || c.State == Denied) && c.Decision != nil && c.Decision.DecidedBy != "":
		by = " by " + c.Decision.DecidedBy
	}
	return fmt.Sprintf("request %s is already %s%s", c.ID, c.State, by)
}

// Reviewed reports whether the call needs, or needed, approval.
func (c *Call) Reviewed() bool { return c.row.Reviewed }

// Live reports whether an identical call joins this one. A call in the state
// [Unknown] is live until it is revoked or expires.
func (c *Call) Live() bool { return c.row.Live }

// Leased reports whether a worker is at this moment asking the port, running
// the tool, or writing the outcome to a caller.
func (c *Call) Leased() bool { return c.books.Owner != "" && c.row.LeaseUntil.After(c.ReadAt) }

// Edited reports whether the reviewer replaced the arguments.
func (c *Call) Edited() bool { return c.Decision != nil && c.Decision.EditedArguments != nil }

// settle takes the steps that time alone takes.
func (c *Call) settle() {
	now := statusOf(c.row)
	if now.state == Unknown && c.State == Running {
		c.ExpiresAt = c.row.LeaseUntil.Add(c.books.Keep)
		now.live = c.row.Live && c.ExpiresAt.After(c.ReadAt)
	}
	c.row.Live = now.live
	if now.state != c.State {
		c.enter(now.state)
	}
	if !c.row.WaitingUntil.After(c.ReadAt) {
		c.books.Waiters = 0 // Their workers died.
	}
	c.addWaiters(0)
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

func (c *Call) decide(d approval.Decision) error {
	if c.State != Pending {
		return &StateError{c}
	}
	c.Decision, c.DecidedAt = &d, c.ReadAt
	c.release()
	if d.Approved {
		c.enter(Approved)
	} else {
		c.end(Denied, nil)
	}
	return nil
}

// refuse ends a call that cannot run although nobody denied it.
func (c *Call) refuse(o Outcome) error {
	if c.State != Pending && c.State != Approved {
		return &StateError{c}
	}
	c.end(Denied, &o)
	return nil
}

func (c *Call) start(owner string) error {
	if c.State != Approved {
		return &StateError{c}
	}
	c.StartedAt, c.ExpiresAt = c.ReadAt, c.ReadAt.Add(c.books.Keep)
	c.lease(owner, leaseTime)
	c.enter(Running)
	return nil
}

// finish also accepts a call that was given up as unknown: the truth is worth
// recording late.
func (c *Call) finish(o Outcome) error {
	if c.StartedAt.IsZero() || c.State == Done {
		return &StateError{c}
	}
	c.end(Done, &o)
	return nil
}

func (c *Call) revoke(by string) error {
	if c.State != Pending && c.State != Approved && c.State != Unknown {
		return &StateError{c}
	}
	c.RevokedBy = by
	c.withdraw()
	return nil
}

// withdraw ends a call with no outcome to collect.
func (c *Call) withdraw() {
	c.row.Live = false
	c.end(Revoked, nil)
}

func (c *Call) end(state State, o *Outcome) {
	c.Outcome, c.FinishedAt, c.ExpiresAt = o, c.ReadAt, c.ReadAt.Add(c.books.Keep)
	c.release()
	c.enter(state)
}

func (c *Call) enter(state State) {
	c.State = state
	c.row.Revision++
	c.addWaiters(0)
	if state != Running {
		c.trail = append(c.trail, c.Entry())
	}
}

func (c *Call) lease(owner string, d time.Duration) {
	c.books.Owner, c.row.LeaseUntil = owner, c.ReadAt.Add(d)
	c.row.Revision++
}

func (c *Call) release() {
	c.books.Owner, c.row.LeaseUntil = "", time.Time{}
	c.row.Revision++
}

func (c *Call) addWaiters(n int) {
	c.books.Waiters = max(0, c.books.Waiters+n)
	if n > 0 {
		c.row.WaitingUntil = c.ReadAt.Add(leaseTime)
	}
	c.Waiting = c.books.Waiters > 0 && c.State.Open()
}
