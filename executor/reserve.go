package executor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
)

func (p *plan) addLimit(l Limit) {
	p.countsRuns = p.countsRuns || l.MaxCalls > 0
	if !selects(l.Tools, l.Except, p.Name) {
		return
	}
	tools := toolsDigest(l.Tools, l.Except)
	p.perRun = addQuota(p.perRun, tools, l.MaxCalls, 0)
	p.perCaller = addQuota(p.perCaller, tools, l.Rate, l.Per)
}

// addQuota names a quota for what it counts, and not for its maximum. So every process that has it
// shares it, and a reload that changes the maximum keeps the count.
func addQuota(quotas []calls.Quota, tools string, most int, window time.Duration) []calls.Quota {
	if most == 0 {
		return quotas
	}
	q := calls.Quota{
		Name: fmt.Sprintf("%.12s %s", tools, window), Max: most, Window: window,
		Format1Name: fmt.Sprintf("%.12s %d/%s", tools, most, window),
	}
	same := slices.IndexFunc(quotas, func(other calls.Quota) bool { return other.Name == q.Name })
	if same < 0 {
		return append(quotas, q)
	}
	if most < quotas[same].Max {
		quotas[same] = q
	}
	return quotas
}

// toolsDigest names a set of tools in the store.
func toolsDigest(tools, except []string) string {
	if len(except) == 0 {
		return calls.Digest(tools...)
	}
	return calls.Digest(calls.Digest(tools...), calls.Digest(except...))
}

// startAttempt describes what starting the call would take.
func (c *call) startAttempt(needs needs, grants []calls.Grant) calls.Start {
	return calls.Start{
		ID: newID(), Invocation: c.req.Invocation, Meters: c.meters(),
		Spends: needs.spends, Needs: needs.approvals, Grants: grants,
		Strict: c.logsStart(), Redact: c.plan.redactArguments,
	}
}

// meters returns what the call counts against.
func (c *call) meters() []calls.Meter {
	var meters []calls.Meter
	// A unit separator cannot be typed into a name or sent in a header.
	const sep = "\x1f"
	if len(c.plan.perCaller) > 0 {
		name := "rate" + sep + c.catalog.Name + sep + c.Caller
		meters = append(meters, calls.Meter{Name: name, Quotas: c.plan.perCaller})
	}
	if c.plan.countsRuns {
		name := "run" + sep + c.catalog.Name + sep + c.Caller + sep + c.limitedRun
		meters = append(meters, calls.Meter{Name: name, Quotas: c.plan.perRun})
	}
	return meters
}

// takeLimits counts a call that needs no approval and, under a strict log, enters its start.
func (c *call) takeLimits(ctx context.Context, spends []calls.Spend) error {
	meters := c.meters()
	var entries []calls.Entry
	if c.logsStart() {
		entries = append(entries, c.startEntry())
	}
	if len(spends) > 0 || len(entries) > 0 {
		step, cancel := c.stepContext(ctx)
		defer cancel()
		return c.e.worker.Spend(step, meters, spends, entries...)
	}
	step, cancel := ctx, func() {}
	hasQuota := len(c.plan.perRun)+len(c.plan.perCaller) > 0
	switch {
	case len(meters) == 0:
		return nil
	case !c.e.sharesStore: // Memory never stalls, and a timer would cost more than the count.
	case hasQuota:
		step, cancel = c.stepContext(ctx)
	default: // The call only keeps its run alive.
		step, cancel = context.WithTimeout(ctx, briefStep)
	}
	defer cancel()
	err := c.e.worker.Take(step, meters)
	if !hasQuota {
		return nil
	}
	return err
}

func (c *call) limitError(refusal *calls.QuotaError) *Error {
	q, calls := refusal.Quota, "1 call"
	if q.Max != 1 {
		calls = fmt.Sprint(q.Max, " calls")
	}
	if q.Window == 0 {
		return newError(RunLimitExceeded, "%s did not run: this run has reached a limit of %s (max_calls). "+
			"Do not call it again; finish with what you have, or tell the user.", c.Tool, calls)
	}
	wait := cmp.Or((refusal.RetryIn + time.Second - 1).Truncate(time.Second), time.Second)
	return newError(RunLimitExceeded, "%s did not run: its rate is limited to %s in %s. Call again in %s.",
		c.Tool, calls, q.Window, wait)
}

func (c *call) budgetError(use approval.BudgetUse) *Error {
	if use.Amount == "" {
		return newError(RunLimitExceeded, "%s did not run: it has a budget for %s, which in this call is negative, "+
			"or could not be worked out. Check the arguments.", c.Tool, use.Name)
	}
	per := time.Duration(use.PerSeconds * float64(time.Second))
	return newError(RunLimitExceeded, "%s did not run: its budget for %s is %s in %s, of which %s is spent, "+
		"and this call needs %s. Do not split it into smaller calls; tell the user.",
		c.Tool, use.Name, use.Max, per, use.Spent, use.Amount)
}
