package calls

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// MaxOpenRequests is the most open requests that one caller may have.
const MaxOpenRequests = 100

// ErrTooManyOpen means that a caller has [MaxOpenRequests] open requests.
var ErrTooManyOpen = errors.New("too many open requests")

// A Proposal describes a call as its caller makes it, whether or not the store has it already.
type Proposal struct {
	// Request has the ID that a new call would get.
	approval.Request
	Identity Identity
	Validity Validity
	// Invocation is the same for the requests of one invocation. It is empty if the client names none.
	Invocation string
	// Reviewed says that the call needs approval, and Inbox that a person gives it.
	Reviewed, Inbox bool
	// MayNeedApproval says that a budget may yet make the call need approval, or may have on an earlier try.
	MayNeedApproval bool
	ReadOnly        bool
	// LoggedArguments are redacted. They are nil for a call whose arguments are not logged.
	LoggedArguments json.RawMessage
	// Keep is how long the request, and later its outcome, stays valid.
	Keep time.Duration
	// SameArguments reports whether arguments that were stored under another schema mean the same
	// as these. It may be nil.
	SameArguments func(stored json.RawMessage) bool
	// View is what reviewers are to see. If it has yet to be made, LacksView says so, and [Worker.Open]
	// fails with [ErrNeedsView] rather than leave a request to them.
	View      View
	LacksView bool
	// StartedOnly passes over the identical calls of others that have not started.
	StartedOnly bool
	// UndecidedSince is the Since of the first [UndecidedError] that this proposal got.
	UndecidedSince time.Time

	logKeep time.Duration
}

// keys returns the keys under which identical calls may be stored, the proposal's own first. The
// other kind counts too, since the rules may have changed while such a call was running.
func (p Proposal) keys() []string {
	i := p.Identity
	if p.Reviewed {
		return []string{i.reviewedKey(), i.directKey()}
	}
	return []string{i.directKey(), i.reviewedKey(), format1Key("direct", p.Validity.format1, i)}
}

// newCall returns the proposal as a call that was asked for just now.
func (p Proposal) newCall(key string, state State, now time.Time) *Call {
	row := storage.Call{
		ID: p.ID, Key: key, Scope: p.Identity.Name, Caller: p.Caller, State: string(state),
		Reviewed: p.Reviewed, Live: true, ExpiresAt: now.Add(p.Keep), ReadAt: now,
	}
	c := newCall(row, record{
		Version: recordVersion,
		Name:    p.Identity.Name, Tool: p.Tool, Caller: p.Caller, Agent: p.Agent, CallID: p.CallID, RunID: p.RunID,
		ExplicitRun: p.Identity.Run != "", Validity: p.Validity.current, Destination: p.Validity.destination,
		Inbox: p.Inbox, Keep: p.Keep, Previous: p.Previous, Refused: p.Refused, Twins: p.Twins,
		Invocation: p.Invocation, ReadOnly: p.ReadOnly, LogKeep: p.logKeep, Replaces: p.Replaces,
	})
	c.addEvent(newEvent(approval.Asked, p.Caller))
	return c
}

// Open counts the caller as waiting for the stored call that is its own, or that it may take over.
// With none, it makes p a request for what start Needs, provided that limits and budgets would let it run.
// If one of start's grants covers it, the request is started at once, as by [Worker.Start]. Otherwise
// it is pending, provided that the caller has room for one.
//
// If p Replaces a void request, that one leads on to the call from now on. A [*StateError] has the void
// request if it is no longer p's to replace. The other errors are those of [Worker.Join], less [ErrNotFound].
func (w *Worker) Open(ctx context.Context, p Proposal, start Start) (*Call, error) {
	keys := p.keys()
	p.logKeep = w.logKeep()
	open := w.open
	if p.Replaces != "" {
		open = w.openReplacement
	}
	var call *Call
	err := w.store.db.Write(ctx, durable, func(tx storage.Tx) (err error) {
		call, err = open(tx, p, keys, start)
		return err
	}, storage.Query{Keys: keys})
	if err != nil && call != nil && call.ID != p.ID && p.Replaces == "" {
		// The transaction may have seen steps of others that were lost with it.
		if found, findErr := w.find(ctx, p, keys); findErr == nil {
			return nil, uncounted(found, p, err)
		}
	}
	return call, err
}

// open is [Worker.Open] within a transaction.
func (w *Worker) open(tx storage.Tx, p Proposal, keys []string, start Start) (*Call, error) {
	live, err := liveCalls(tx.Calls, keys)
	if err != nil {
		return nil, err
	}
	call, err := w.join(tx, p, live)
	if errors.Is(err, ErrNotFound) {
		return w.openNew(tx, p, keys[0], start, live)
	}
	return call, err
}

// openNew is [Worker.Open] for a proposal that could join none of the live identical calls.
func (w *Worker) openNew(tx storage.Tx, p Proposal, key string, start Start, live []*Call) (*Call, error) {
	now, err := tx.Now()
	if err != nil {
		return nil, err
	}
	callersRows, err := tx.Calls(storage.Query{
		Scope: p.Identity.Name, Caller: p.Caller, Reviewed: true, Live: true, Detail: storage.ColumnsOnly,
	})
	if err != nil {
		return nil, err
	}
	call, err := findUnknownUnderOldSchema(tx, p, callersRows)
	if !errors.Is(err, ErrNotFound) {
		return call, err
	}
	grant, err := usableGrant(tx, start.Grants, start.Needs)
	if err != nil {
		return nil, err
	}
	bill, err := readBill(tx, start, grant)
	if err != nil {
		return nil, err
	}
	open := countOpen(callersRows)
	if bill.grant == nil && open[Pending]+open[Approved]+open[Running] >= MaxOpenRequests {
		return nil, ErrTooManyOpen
	}
	if bill.grant == nil && p.LacksView {
		return nil, ErrNeedsView
	}
	call, err = newRequest(tx, p, key, live, now)
	if err != nil {
		return nil, err
	}
	call.require(slices.Concat(start.Needs, bill.budgets.needs))
	call.Budgets = bill.budgets.uses
	if slices.ContainsFunc(call.Requirements, approval.Requirement.NeedsPeople) {
		call.leaveToPeople()
	}
	if bill.grant != nil {
		if err := w.startWith(tx, call, start, bill); err != nil {
			return nil, err
		}
	}
	return call, put(tx, call)
}

// findUnknownUnderOldSchema looks among rows for an unknown outcome of the same call that has
// another key, as it does once the schema has gained a default.
func findUnknownUnderOldSchema(tx storage.Tx, p Proposal, rows []storage.Call) (*Call, error) {
	for _, row := range rows {
		if p.SameArguments == nil || statusOf(row).state != Unknown {
			continue
		}
		c, err := first(tx.Calls(storage.Query{IDs: []string{row.ID}}))
		if err != nil {
			return nil, err
		}
		if !c.Live() || c.Tool != p.Tool || !c.inRunOf(p.Identity) || p.Validity.Covers(c) {
			continue
		}
		if err := c.loadPayload(tx.Calls); err != nil {
			return nil, err
		}
		if p.SameArguments(c.Arguments) {
			return c, nil
		}
	}
	return nil, ErrNotFound
}

// newRequest returns p as a pending request, and tells its twins of it. live has the identical calls
// that it could not join.
func newRequest(tx storage.Tx, p Proposal, key string, live []*Call, now time.Time) (*Call, error) {
	newest, err := all(tx.Calls(storage.Query{Keys: []string{key}, Limit: 1}))
	if err == nil && len(newest) > 0 {
		p.Refused = newest[0].asRefused()
		p.Previous, err = latestStart(tx, newest[0])
	}
	if err != nil {
		return nil, err
	}
	for _, twin := range live {
		sameEffect := p.Validity.Covers(twin) || p.Validity.sharesEffect(twin)
		if !twin.Reviewed() || !twin.State.Open() || !sameEffect {
			continue
		}
		p.Twins = append(p.Twins, twin.ID)
		twin.addTwin(p.ID)
		if err := put(tx, twin); err != nil {
			return nil, err
		}
	}
	call := p.newCall(key, Pending, now)
	call.Arguments, call.Schema, call.Description = p.Arguments, p.Schema, p.Description
	call.redactedArguments = ifDifferent(p.LoggedArguments, p.Arguments)
	call.addWaiters(1)
	call.noteGist()
	return call, call.setView(p.View)
}

// addTwin keeps the newest twins only: a request that stays open may see any number come and go.
func (c *Call) addTwin(id string) {
	newest := c.Twins[max(0, len(c.Twins)+1-MaxOpenRequests):]
	c.Twins = append(slices.Clone(newest), id)
	c.row.Revision++
}

// asRefused describes c if a reviewer denied or revoked it.
func (c *Call) asRefused() *approval.Previous {
	switch {
	case c.State == Denied && c.Decision != nil && !c.Decision.Approved:
		return &approval.Previous{ID: c.ID, Outcome: string(Denied), Time: c.FinishedAt}
	case c.State == Revoked && c.StartedAt.IsZero():
		return &approval.Previous{ID: c.ID, Outcome: string(Revoked), Time: c.FinishedAt}
	}
	return nil
}

// latestStart describes the latest call that has started and is not running, if any, among the newest
// of some identical calls and those before it.
func latestStart(tx storage.Tx, newest *Call) (*approval.Previous, error) {
	// Each request knows of the starts before it was made. Only its twins can have started since.
	candidates := []*Call{newest}
	if twinIDs := newest.Twins; len(twinIDs) > 0 {
		twins, err := all(tx.Calls(storage.Query{IDs: twinIDs}))
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, twins...)
	}
	var latest *approval.Previous
	for _, c := range candidates {
		start := c.asPrevious()
		if start != nil && (latest == nil || start.Time.After(latest.Time)) {
			latest = start
		}
	}
	return latest, nil
}

// asPrevious describes the latest start among c and the identical calls before it.
func (c *Call) asPrevious() *approval.Previous {
	switch {
	case c.StartedAt.IsZero() || c.State == Running:
		return c.Previous
	case c.Outcome == nil:
		return &approval.Previous{ID: c.ID, Outcome: unknownOutcome, Time: c.StartedAt, Edited: c.Edits > 0}
	}
	return &approval.Previous{ID: c.ID, Outcome: c.Outcome.Kind, Time: c.StartedAt, Edited: c.Edits > 0}
}

// Adopt records a call that needs no approval and has been running for elapsed, so that its caller
// can find it again. The worker holds its lease.
func (w *Worker) Adopt(ctx context.Context, p Proposal, elapsed time.Duration, leaving Leaving) (*Call, error) {
	p.logKeep = w.logKeep()
	var logged Entry
	logged.SetArguments(p.LoggedArguments)
	var call *Call
	err := w.store.db.Write(ctx, durable, func(tx storage.Tx) error {
		now, err := tx.Now()
		if err != nil {
			return err
		}
		call = p.newCall(p.Identity.directKey(), Running, now.Add(-elapsed))
		call.record.LoggedArguments, call.record.LoggedCut = logged.Arguments, logged.Cut
		call.addEvent(newEvent(approval.Started, ""))
		call.ReadAt, call.row.ReadAt = now.UTC(), now
		call.ExpiresAt = call.ReadAt.Add(p.Keep)
		call.lease(w.id, leaseTime)
		call.keepClaim(leaving)
		return put(tx, call)
	})
	return call, err
}
