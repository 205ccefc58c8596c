package calls

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/registry"
)

// MaxConditionBytes bounds what each later call must read and evaluate.
const MaxConditionBytes = 16 << 10

// ErrBadGrant means that the grant asked for cannot be made. Nothing is decided.
var ErrBadGrant = errors.New("the grant is refused")

func badGrant(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrBadGrant, fmt.Sprintf(format, args...))
}

// checkAllowance returns why the ballot's grant cannot be made from this request, if it cannot.
func (c *Call) checkAllowance(ctx context.Context, b ballot, evaluate approval.Evaluator) error {
	allow := b.Allow
	switch {
	case !b.Approved:
		return badGrant("only an approval can make one")
	case allow.For < 0 || allow.Uses < 0:
		return badGrant("its time and its uses cannot be negative")
	case allow.For > c.record.Keep:
		return badGrant("it can last no longer than a request does, which is %s", c.record.Keep)
	case len(allow.When) > MaxConditionBytes:
		return badGrant("its condition is longer than %d KiB", MaxConditionBytes>>10)
	case allow.When == "":
		return nil
	case evaluate == nil:
		return badGrant("there is no evaluator for its condition")
	}
	arguments := b.EditedArguments
	if arguments == nil {
		arguments = c.CurrentArguments()
	}
	input, prepared, err := c.prepare(ctx, arguments)
	if err != nil {
		return err
	}
	call := registry.Call{
		ID: c.CallID, RunID: c.RunID, Caller: c.Caller, Tool: c.Tool, ReadOnly: c.record.ReadOnly, Arguments: prepared,
	}
	holds, err := evaluate(allow.When, call, input)
	switch {
	case err != nil:
		return badGrant("its condition cannot be used: %v", err)
	case !holds:
		return badGrant("its condition must hold for the request that it is made from, and does not")
	}
	return nil
}

// makeGrant stores the grant of a ballot that has just been counted.
func (c *Call) makeGrant(tx storage.Tx, b ballot) error {
	granter := b.Reviewer()
	for _, r := range c.Requirements {
		switch {
		case r.NoGrants:
			return badGrant("the rule %q wants each call decided by itself", r.Rule)
		case !r.AcceptsGrant(granter):
			return badGrant("a grant is one reviewer's vote, and this call needs %s", r)
		}
	}
	lasts := cmp.Or(b.Allow.For, min(approval.DefaultGrantTime, c.record.Keep))
	g := Grant{Granter: granter, Validity: c.record.Validity, LogKeep: c.record.LogKeep, Grant: approval.Grant{
		ID: b.madeGrant, Name: c.Name, Tool: c.Tool, Caller: c.Caller, When: b.Allow.When, Uses: b.Allow.Uses,
		GrantedBy: granter.Name, RequestID: c.ID, CreatedAt: c.ReadAt, ExpiresAt: c.ReadAt.Add(lasts),
		State: approval.GrantLive,
	}}
	for _, r := range c.Requirements {
		if r.NeedsPeople() {
			g.Named = append(g.Named, approval.Requirement{Reviewers: r.Reviewers, Quorum: r.Quorum})
		}
	}
	if c.record.ExplicitRun {
		g.RunID = c.RunID
	}
	entry := c.Entry()
	entry.Outcome, entry.Grant, entry.Condition = Granted, g.ID, c.redactCondition(g.When, b.redact)
	c.pendingEntries = append(c.pendingEntries, entry)
	return putGrant(tx, g)
}

// wakeCoverable makes the callers that wait for other requests of the same tool look for a grant. If it
// fails, each still does when it next calls.
func (s *Store) wakeCoverable(ctx context.Context, granted *Call) {
	pending, _ := all(s.db.Calls(ctx, storage.Query{
		Scope: granted.Name, Caller: granted.Caller, Live: true, States: []string{string(Pending)},
	}))
	for _, other := range pending {
		if other.Tool != granted.Tool || !other.OpenToGrants() {
			continue
		}
		_, _ = s.update(ctx, other.ID, relaxed, func(c *Call, _ storage.Tx) error {
			c.row.Revision++
			return nil
		})
	}
}
