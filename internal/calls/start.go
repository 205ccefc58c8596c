package calls

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// This file starts calls. Whatever a start uses up, be it votes, a use of a grant, limits or
// budgets, is taken in the one transaction that starts it.

// ErrNoGrant means that none of the grants on offer covers the call any more.
var ErrNoGrant = errors.New("no grant covers the call")

// A Start is one attempt to start a call.
type Start struct {
	// ID is new for each attempt.
	ID string
	// Invocation is that of the caller who is waiting.
	Invocation string
	// Edits is how many edits the call had when its arguments were read for this attempt.
	Edits  int
	Meters []Meter
	Spends []Spend
	// Needs is what the rules ask of the arguments that are to run. It binds an edit and a grant. A
	// call that people approved as it was made keeps the requirements that it was made with.
	Needs []approval.Requirement
	// Grants are those whose conditions hold for the arguments. One of them may stand in for an approval.
	Grants []Grant
	// Strict says that the start itself is to be logged.
	Strict bool
	// Redact may be nil.
	Redact Redactor
}

// A bill is what a start would take, as its transaction has read it.
type bill struct {
	meters   []Meter
	readings []reading
	budgets  budgets
	// grant is the one that would approve the call, if any does.
	grant *Grant
}

// readBill fails if a limit or a budget refuses the call. It drops grant if the call is over a budget.
func readBill(tx storage.Tx, start Start, grant *Grant) (b bill, err error) {
	b.grant, b.meters = grant, start.Meters
	b.readings, err = check(tx, start.Meters)
	if err != nil {
		return b, err
	}
	b.budgets, err = readBudgets(tx, start.Spends)
	if len(b.budgets.needs) > 0 {
		b.grant = nil
	}
	return b, err
}

func (b bill) pay(tx storage.Tx) error {
	if b.grant != nil {
		b.grant.Used++
		if err := putGrant(tx, *b.grant); err != nil {
			return err
		}
	}
	if _, err := takeUpTo(tx, b.meters, b.readings, 1); err != nil {
		return err
	}
	return b.budgets.spend(tx)
}

// Start spends an approved call's approval, or a use of a grant for a pending one, takes its limits and
// budgets, and takes the lease: all of it durably, or none of it. The tool may run only if Start returns
// a [Running] call. A [Pending] one needs more than it was given, and is with the reviewers again.
// After [storage.ErrCommitUnknown], call [Worker.UndoStart].
func (w *Worker) Start(ctx context.Context, id string, start Start) (*Call, error) {
	return w.step(ctx, id, durable, func(c *Call, tx storage.Tx) error {
		// An attempt with grants has made no recheck, so it may not spend an approval that has come meanwhile.
		byGrant := len(start.Grants) > 0
		mayStart := byGrant && c.OpenToGrants() || !byGrant && c.State == Approved
		if !c.BelongsTo(start.Invocation) || !mayStart {
			return &StateError{c}
		}
		if c.Edits != start.Edits { // The votes are for other arguments than those that would run.
			return &StateError{c}
		}
		if c.record.StartID != "" { // An attempt that was undone has paid already.
			c.start(w.id, start)
			return nil
		}
		if byGrant {
			return w.startByGrant(tx, c, start)
		}
		bill, err := readBill(tx, start, nil)
		if err != nil {
			return err
		}
		return w.startWith(tx, c, start, bill)
	})
}

// startByGrant starts a pending call. With no grant for it, limits and budgets have no say yet.
func (w *Worker) startByGrant(tx storage.Tx, c *Call, start Start) error {
	grant, err := usableGrant(tx, start.Grants, slices.Concat(c.Requirements, start.Needs))
	if grant == nil {
		return cmp.Or(err, ErrNoGrant)
	}
	bill, err := readBill(tx, start, grant)
	if err != nil || bill.grant == nil {
		return cmp.Or(err, ErrNoGrant)
	}
	return w.startWith(tx, c, start, bill)
}

// startWith starts a call that is approved, or that the bill has a grant for.
func (w *Worker) startWith(tx storage.Tx, c *Call, start Start, bill bill) error {
	if bill.grant != nil {
		if err := c.vote(bill.grant.ballot()); err != nil {
			return err
		}
	}
	if c.Edits > 0 {
		c.require(start.Needs)
	}
	c.require(bill.budgets.needs)
	wentOver := slices.ContainsFunc(bill.budgets.uses, c.wentOverUnseen)
	c.Budgets = bill.budgets.uses
	if c.askAgain(wentOver) {
		return nil
	}
	c.start(w.id, start)
	return bill.pay(tx)
}

// OpenToGrants reports whether a grant could approve the call: people are to decide it, none of them
// has edited it, and it does not replace one whose approval was void.
func (c *Call) OpenToGrants() bool {
	return c.State == Pending && c.Inbox && c.Edits == 0 && c.Replaces == "" && !c.Damaged
}

// Spend is [Worker.Take] for a call without approval that has budgets too, or entries that must be
// on disk before it starts. It fails with an [*OverBudgetError] if the call needs approval after all.
func (w *Worker) Spend(ctx context.Context, meters []Meter, spends []Spend, entries ...Entry) error {
	for i := range entries {
		entries[i].Keep = w.logKeep()
	}
	rows, err := encodeEntries(entries)
	if err != nil {
		return err
	}
	return w.store.db.Write(ctx, durable, func(tx storage.Tx) error {
		bill, err := readBill(tx, Start{Meters: meters, Spends: spends}, nil)
		switch {
		case err != nil:
			return err
		case len(bill.budgets.needs) > 0:
			return &OverBudgetError{bill.budgets.needs}
		}
		if err := bill.pay(tx); err != nil || len(rows) == 0 {
			return err
		}
		return tx.Append(rows)
	})
}

// UndoStart gives the approval back if the attempt with startID was recorded after all. It is for
// the worker that made the attempt and launched nothing, since nobody else can know that.
func (w *Worker) UndoStart(ctx context.Context, id, startID string) error {
	_, err := w.step(ctx, id, durable, func(c *Call, _ storage.Tx) error {
		if c.record.StartID == startID && (c.State == Running || c.Blocks()) {
			c.undoStart()
		}
		return nil
	})
	return err
}
