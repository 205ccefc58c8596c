package executor

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/store"
)

// Review is [store.Store.Review] under the executor's rules. An edit that a guard or a budget blocks, or that the
// tool's Check refuses, gets an [*Error] and leaves the request as it was. Any other edit gains the
// requirements that it would have had from the model. A grant's condition is read by [Options.Evaluate].
func (e *Executor) Review(ctx context.Context, id string, d approval.Decision) (*store.Call, error) {
	catalog, work := e.enter()
	defer catalog.users.Done()
	redact := func(r *store.Call, value json.RawMessage) json.RawMessage {
		return catalog.plan(r.Tool).redactArguments(value)
	}
	checks := store.Checks{Evaluate: catalog.Evaluate, Redact: redact}
	if work == nil {
		return (*store.Store)(e.store).ReviewWith(ctx, id, d, checks)
	}
	defer work.Done()

	var edited *call
	var editNeeds needs
	var editsBefore int
	checkEdit := func(ctx context.Context, r *store.Call, edit json.RawMessage) ([]approval.Requirement, error) {
		c := newCall(e, catalog, Request{Tool: r.Tool, Arguments: edit, Caller: r.Caller, RunID: r.RunID}, work)
		if r.Name != catalog.Name || c.plan.missing {
			return nil, nil // The executor that starts the call applies its own rules.
		}
		c.ID = r.CallID
		refusal := c.prepare(ctx)
		if refusal == nil {
			refusal = c.guard(ctx)
		}
		if refusal != nil {
			c.reportCause(refusal)
			refusal.Message = c.clean(refusal.Message)
			return nil, refusal
		}
		edited, editNeeds, editsBefore = c, c.authorize(), r.Edits
		return editNeeds.approvals, c.checkBudgets(ctx, editNeeds.spends)
	}
	checks.Edit = checkEdit
	reviewed, err := (*store.Store)(e.store).ReviewWith(ctx, id, d, checks)
	isNewEdit := err == nil && edited != nil && reviewed.Edits > editsBefore
	if !isNewEdit {
		return reviewed, err
	}
	reviewed = edited.withViewAndBudgets(ctx, reviewed, editNeeds.spends)
	if reviewed.State == store.Pending { // Those who had approved must do so again, and the edit may need others.
		edited.announce(reviewed.Request)
	}
	return reviewed, nil
}

// checkBudgets refuses an edit that no approval could get past a budget.
func (c *call) checkBudgets(ctx context.Context, spends []calls.Spend) error {
	if len(spends) == 0 {
		return nil
	}
	err := c.e.store.CheckBudgets(ctx, spends)
	if over, ok := errors.AsType[*calls.BudgetError](err); ok {
		return c.budgetError(over.Use)
	}
	return err
}

// withViewAndBudgets shows reviewers what an edit would do and spend, and returns the request as it then
// stands. If that fails the vote still counts, and both are worked out before the start.
func (c *call) withViewAndBudgets(ctx context.Context, edited *store.Call, spends []calls.Spend) *store.Call {
	if view, err := c.view(ctx); err == nil {
		_, _ = c.e.worker.ShowEdit(ctx, edited.ID, edited.Edits, view) // The waiting caller may have been first.
	}
	if len(spends) > 0 && edited.State == store.Pending {
		_ = c.e.store.ShowBudgets(ctx, edited.ID, edited.Edits, spends)
	}
	shown, err := (*store.Store)(c.e.store).Get(ctx, edited.ID)
	if err != nil {
		return edited
	}
	return shown
}
