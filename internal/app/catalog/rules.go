package catalog

import (
	"cmp"
	"context"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/policy"
	"github.com/mcptools/mcp-tools/internal/redact"
	"github.com/mcptools/mcp-tools/registry"
)

func (b *builder) applyRule(r manifest.Rule) {
	o := &b.Options
	tools := b.toolsOf(r)
	b.confirm(r, tools)
	b.block(r, tools)
	b.budget(r, tools)
	b.shapeResults(r, tools)
	b.show(r.Showing, r.Node, tools)
	for _, kind := range r.Redact {
		o.Guards = append(o.Guards, executor.Guard{Tools: r.Tools, Except: r.Except, Redact: redact.Kinds[kind]})
	}
	if r.MaxCalls > 0 || r.Rate > 0 {
		o.Limits = append(o.Limits, executor.Limit{
			Tools: r.Tools, Except: r.Except, MaxCalls: r.MaxCalls, Rate: r.Rate, Per: r.Per,
		})
	}
}

// confirm adds a reason for the tools to need approval. One that cannot be evaluated is a reason too.
func (b *builder) confirm(r manifest.Rule, tools []*draft) {
	holds := b.compile(r.Confirm, tools, b.complaintAbout(r))
	if holds == nil {
		return
	}
	rule := executor.Confirm{Name: ruleName(r.Confirm), Approvers: approvers(r), NoGrants: r.NoGrants}
	rule.When = func(call registry.Call) bool {
		yes, err := holds(call)
		return yes || err != nil
	}
	for _, d := range tools {
		if !r.Confirm.Concerns(d.spec.ReadOnly) {
			continue
		}
		yes, fixed := b.fixed(r.Confirm, d)
		if fixed && !yes && (d.spec.Cache > 0 || b.Manifest.RulesCache(d.spec.Name)) {
			continue // The executor cannot see that the condition never holds, and would refuse the cache.
		}
		rule.Tools = append(rule.Tools, d.spec.Name)
		d.neverRetried = true
		switch {
		case !fixed:
			d.asksIf = append(d.asksIf, rule.Name)
		case yes:
			d.alwaysAsks = true
		}
	}
	if len(rule.Tools) > 0 { // None would mean all.
		b.Options.Confirms = append(b.Options.Confirms, rule)
		b.confirmNotices = append(b.confirmNotices, r.Notify)
	}
}

// ruleName is what reviewers are shown as the reason for a request.
func ruleName(c manifest.Condition) string {
	switch {
	case c.Always:
		return "confirm: true"
	case c.Writes:
		return "confirm: writes"
	}
	return strings.TrimSpace(c.CEL)
}

func approvers(r manifest.Rule) executor.Approvers {
	a := executor.Approvers{Reviewers: r.Reviewers, Quorum: r.Quorum}
	if r.Block.Node == nil { // Otherwise the message is the block's.
		a.Message = r.Message
	}
	return a
}

func (b *builder) block(r manifest.Rule, tools []*draft) {
	holds := b.compile(r.Block, tools, b.complaintAbout(r))
	if holds == nil {
		return
	}
	for _, d := range tools {
		if yes, _ := b.fixed(r.Block, d); yes {
			d.alwaysBlocked = true
		}
	}
	b.Options.Guards = append(b.Options.Guards,
		executor.Guard{Tools: r.Tools, Except: r.Except, Arguments: blockIf(holds, r.Message)})
}

func blockIf(holds test, message string) func(context.Context, registry.Call) error {
	message = cmp.Or(message, "A rule forbids this call. Do not repeat it with the same arguments.")
	return func(_ context.Context, call registry.Call) error {
		switch yes, err := holds(call); {
		case err != nil && !call.CheckBy.IsZero() && !time.Now().Before(call.CheckBy):
			return context.DeadlineExceeded // The executor keeps an approval for a request with more time.
		case err != nil:
			return executor.Block("A rule could not be checked for these arguments, so the call is blocked. " + message)
		case yes:
			return executor.Block(message)
		}
		return nil
	}
}

func (b *builder) budget(r manifest.Rule, tools []*draft) {
	if r.Budget == nil || r.Budget.Sum == "" {
		return
	}
	budget := executor.Budget{
		Tools: r.Tools, Except: r.Except, Name: r.Budget.Sum, Amount: b.compileSum(r, tools),
		Max: r.Budget.Max, Per: r.Budget.Per, Shared: r.Budget.Shared,
	}
	if r.Budget.Confirm {
		budget.Over = new(approvers(r))
	}
	for _, d := range tools {
		d.neverRetried = true
		if r.Budget.Confirm && !slices.Contains(d.asksIf, overBudget) {
			d.asksIf = append(d.asksIf, overBudget)
		}
	}
	b.Options.Budgets = append(b.Options.Budgets, budget)
	b.budgetNotices = append(b.budgetNotices, r.Notify)
}

// overBudget stands among a tool's conditions for its budgets that ask.
const overBudget = "over budget"

// compileSum returns nil for a sum that has a mistake.
func (b *builder) compileSum(r manifest.Rule, tools []*draft) func(registry.Call) (*big.Rat, error) {
	at := r.Budget.Node.At("sum")
	sum, err := policy.CompileAmount(r.Budget.Sum)
	if err != nil {
		b.Manifest.Errorf(at, "invalid sum: %v", err)
		return nil
	}
	b.addExpression(sum, at)
	shapes, unfit := b.checkFields(sum, at, tools, b.complaintAbout(r))
	for name := range unfit {
		b.Manifest.Warnf(at, "this sum does not fit %s as it is now, so its calls are over the budget", name)
	}
	return func(call registry.Call) (*big.Rat, error) {
		if unfit[call.Tool] {
			return nil, errUnfit
		}
		return sum.Eval(call, shapes[call.Tool])
	}
}
