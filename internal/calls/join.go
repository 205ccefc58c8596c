package calls

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// This file decides which stored call, if any, a request belongs to.
//
// A call belongs to one invocation at a time, so that two never share an effect. The invocation
// holds it while a request of its own is waiting, and for a lease after a call-again answer. A call
// that nobody holds is taken over by the next identical one. Callers that name no invocation count
// as one, which holds a call only while they wait.

// ErrTakenOver means that a call has passed to another invocation.
var ErrTakenOver = errors.New("an identical call has taken the request over")

// An UndecidedError means that it is too early to tell whether a request is a new call or the retry
// of a stored one: that one's outcome is on its way to a caller, or its worker may have just died.
// Try again shortly.
type UndecidedError struct {
	// Call is the stored call.
	Call *Call
	// Since is the store's time when the question first arose.
	Since time.Time
}

func (e *UndecidedError) Error() string { return "an identical call is in progress: " + e.Call.ID }

// An UncountedError means that the caller's own call was found, but that the store would not count
// the caller as waiting for it.
type UncountedError struct {
	Call *Call
	Err  error
}

func (e *UncountedError) Error() string { return e.Err.Error() }

func (e *UncountedError) Unwrap() error { return e.Err }

// BelongsTo reports whether the call is, or last was, that of the invocation.
func (c *Call) BelongsTo(invocation string) bool { return c.record.Invocation == invocation }

// Blocks reports whether the call stops every identical one until a reviewer has looked into it.
func (c *Call) Blocks() bool { return c.State == Unknown && c.Reviewed() && c.Live() }

func (c *Call) held() bool { return c.record.Waiters > 0 || c.record.ClaimedUntil.After(c.ReadAt) }

func (c *Call) inRunOf(owner Identity) bool {
	if owner.Run == "" {
		return !c.record.ExplicitRun
	}
	// Format 1 did not keep whether the run of a call without approval was explicit.
	explicit := c.record.ExplicitRun || !c.Reviewed()
	return explicit && c.RunID == owner.Run
}

// liveCalls returns the live calls with the keys, oldest first.
func liveCalls(read reader, keys []string) ([]*Call, error) {
	calls, err := all(read(storage.Query{Keys: keys, Live: true}))
	calls = slices.DeleteFunc(calls, func(c *Call) bool { return !c.Live() })
	slices.Reverse(calls)
	return calls, err
}

// Join counts the caller as waiting for the stored call that is its own, or that it may take over.
// It may also return a call that [Call.Blocks] or is damaged, for which nobody waits.
//
// Beside the store's failures, its errors are [ErrNotFound], [*UndecidedError] and [*UncountedError].
func (w *Worker) Join(ctx context.Context, p Proposal) (*Call, error) {
	// Most calls find nothing, and so are spared a transaction.
	keys := p.keys()
	found, err := w.find(ctx, p, keys)
	if err != nil {
		return nil, err
	}
	var joined *Call
	err = w.store.db.Write(ctx, relaxed, func(tx storage.Tx) error {
		live, err := liveCalls(tx.Calls, keys)
		if err == nil {
			joined, err = w.join(tx, p, live)
		}
		return err
	})
	_, undecided := errors.AsType[*UndecidedError](err)
	if err != nil && !undecided && !errors.Is(err, ErrNotFound) {
		return nil, uncounted(found, p, err)
	}
	return joined, err
}

// join is [Worker.Join] among calls that tx has read.
func (w *Worker) join(tx storage.Tx, p Proposal, live []*Call) (*Call, error) {
	c, err := w.choose(p, live)
	if err != nil || c.Damaged || c.Blocks() {
		return c, err
	}
	c.claim(p.Invocation)
	return c, put(tx, c)
}

// find returns the call that p would join, as the store has committed it.
func (w *Worker) find(ctx context.Context, p Proposal, keys []string) (*Call, error) {
	live, err := liveCalls(w.store.reader(ctx), keys)
	if err != nil {
		return nil, err
	}
	return w.choose(p, live)
}

func uncounted(c *Call, p Proposal, err error) error {
	if !c.BelongsTo(p.Invocation) {
		return err
	}
	return &UncountedError{Call: c, Err: err}
}

// choose returns the one of the live identical calls that answers p.
func (w *Worker) choose(p Proposal, live []*Call) (*Call, error) {
	var available, undecided *Call
	for _, c := range live {
		if p.Invocation != "" && c.BelongsTo(p.Invocation) && c.ID != p.Replaces {
			return c, nil
		}
	}
	for _, c := range live {
		// An unknown outcome counts whatever has become of the tool since.
		valid := p.Validity.Covers(c) || p.Validity.sharesEffect(c) || c.State == Unknown
		heldByAnother := c.held() && !c.BelongsTo(p.Invocation)
		switch {
		case c.ID == p.Replaces:
		case p.StartedOnly && c.StartedAt.IsZero():
		case c.Reviewed() && !p.Reviewed && !p.MayNeedApproval && c.StartedAt.IsZero():
			// The call needs no approval any more, and nothing has run for that request.
		case c.Damaged || c.Blocks():
			return c, nil
		case c.State == Running && (!valid || heldByAnother) && !w.runnerIsAlive(c, p.UndecidedSince):
			undecided = c
		case !valid:
		case heldByAnother:
			if c.record.Waiters > 0 && !w.waiterIsAlive(c, p.UndecidedSince) {
				undecided = c
			}
		case !c.State.Open() && c.Leased():
			undecided = c
		case available == nil || progress(c) > progress(available):
			available = c
		}
	}
	switch {
	case available != nil:
		return available, nil
	case undecided == nil:
		return nil, ErrNotFound
	case p.UndecidedSince.IsZero():
		return nil, &UndecidedError{Call: undecided, Since: undecided.ReadAt}
	}
	return nil, &UndecidedError{Call: undecided, Since: p.UndecidedSince}
}

// progress ranks the calls that could be joined, so that no effect or approval is left behind for a
// request that has neither.
func progress(c *Call) int {
	switch {
	case !c.StartedAt.IsZero():
		return 2
	case c.State == Approved:
		return 1
	}
	return 0
}

// Runs reports whether c's tool is running in this worker's process.
func (w *Worker) Runs(c *Call) bool { return c.State == Running && c.record.Owner == w.id }

// runnerIsAlive reports whether the worker that runs c has shown itself since the time given.
func (w *Worker) runnerIsAlive(c *Call, since time.Time) bool {
	return w.Runs(c) || renewedSince(c.row.LeaseUntil, since)
}

// waiterIsAlive reports whether a caller has shown since the time given that it waits for c. Even
// one of this worker's own is doubted at first, as it may have cancelled an instant before its retry.
func (w *Worker) waiterIsAlive(c *Call, since time.Time) bool {
	return renewedSince(c.row.WaitingUntil, since) || !since.IsZero() && w.hasWaiter(c.ID)
}

func renewedSince(until, since time.Time) bool {
	return !since.IsZero() && until.After(since.Add(leaseTime))
}

// claim gives the call to an invocation, and counts one more of its requests as waiting.
func (c *Call) claim(invocation string) {
	if !c.BelongsTo(invocation) {
		c.record.Invocation = invocation
		c.row.Revision++
	}
	c.record.ClaimedUntil = time.Time{}
	c.addWaiters(1)
}

// CallOf returns the call with the id if it is of the manifest, caller and explicit run of owner, and otherwise
// [ErrNotFound]. The run of a damaged call is not known.
func (s *Store) CallOf(ctx context.Context, owner Identity, id string) (*Call, error) {
	query := storage.Query{IDs: []string{id}, Scope: owner.Name, Caller: owner.Caller}
	found, err := first(s.db.Calls(ctx, query))
	if err == nil && !found.Damaged && !found.inRunOf(owner) {
		return nil, ErrNotFound
	}
	return found, err
}

// Resume counts the caller as waiting for the call with the id, if that is live. The call must be
// of the proposal's manifest, tool, caller and explicit run; nothing else of p but its invocation
// is read. The id of a void request stands for the one that replaced it.
//
// Beside the store's failures, its errors are [ErrNotFound], [ErrTakenOver] and [*UncountedError].
// With ErrTakenOver it returns the call too.
func (w *Worker) Resume(ctx context.Context, id string, p Proposal) (*Call, error) {
	found, err := w.store.CallOf(ctx, Identity{Name: p.Identity.Name, Caller: p.Caller, Run: p.Identity.Run}, id)
	switch {
	case err != nil:
		return nil, err
	case found.Damaged:
		return found, nil
	case found.Tool != p.Tool:
		return nil, ErrNotFound
	case found.Replaced():
		return w.Resume(ctx, found.record.ReplacedBy, p)
	case found.lostBy(p.Invocation):
		return found, ErrTakenOver
	case !found.Live() || found.Blocks():
		return found, nil
	}
	joined, err := w.step(ctx, id, relaxed, func(c *Call, _ storage.Tx) error {
		if c.lostBy(p.Invocation) {
			return ErrTakenOver
		}
		c.claim(p.Invocation)
		return nil
	})
	if err != nil && !errors.Is(err, ErrTakenOver) {
		return nil, uncounted(found, p, fmt.Errorf("join request %s: %w", id, err))
	}
	return joined, err
}

// lostBy reports whether another invocation holds the call, or has been given its outcome.
func (c *Call) lostBy(invocation string) bool {
	if c.BelongsTo(invocation) {
		return false
	}
	if c.Live() {
		return c.held()
	}
	return !c.StartedAt.IsZero()
}

// Leaving is why a caller stops waiting for a call that has not ended.
type Leaving int

// The reasons to leave.
const (
	// WillResume is a caller that was told to call again. Its invocation keeps the call for a lease.
	WillResume Leaving = iota
	// GivesUp is a caller that will not resume. An identical call may take over at once.
	GivesUp
	// Cancels is GivesUp, and also stops a running call that needed no approval and has no other waiter.
	Cancels
)

// Leave counts one request of the invocation less as waiting for the call.
func (w *Worker) Leave(ctx context.Context, id, invocation string, leaving Leaving) error {
	_, err := w.step(ctx, id, relaxed, func(c *Call, _ storage.Tx) error {
		if !c.BelongsTo(invocation) {
			return nil
		}
		c.addWaiters(-1)
		c.keepClaim(leaving)
		if leaving == Cancels && !c.Waiting && !c.Reviewed() && c.State == Running {
			c.addEvent(newEvent(approval.Revoked, c.Caller))
			c.withdraw()
		}
		return nil
	})
	return err
}

func (c *Call) keepClaim(leaving Leaving) {
	c.record.ClaimedUntil = time.Time{}
	if leaving == WillResume && c.record.Invocation != "" {
		c.record.ClaimedUntil = c.ReadAt.Add(leaseTime)
	}
}
