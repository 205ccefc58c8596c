package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/store"
)

// describe words one request in full.
func (c *Console) describe(call *access.Request) string {
	f := fields{colour: c.hasColour()}
	f.text("Request", call.ID)
	f.text("Summary", call.Summary)
	f.text("Tool", call.Tool)
	f.text("About", strings.Join(strings.Fields(call.Description), " "))
	f.text("Caller", visible.Caller(call.Caller, call.Agent))
	f.text("Manifest", call.Name)
	f.text("Run", call.RunID)
	f.text("Call", call.CallID)
	f.text("Asked", formatRelative(call.CreatedAt, call.ReadAt))
	if canExpire(call) {
		f.text("Expires", formatRelative(call.ExpiresAt, call.ReadAt))
	}
	f.text("State", describeState(call))
	for _, r := range call.Requirements {
		f.text("Rule", describeReason(r.Reason))
		f.text("  needs", describeRequirement(r))
	}
	f.list("Budget", each(call.Budgets, describeBudget))
	f.list("Votes", each(call.Votes, describeVote))
	if len(call.Events) > 1 { // The first is "asked", which is said above.
		f.list("Events", each(call.Events, describeEvent))
	}
	f.warnings(call.Request, call.ReadAt)
	f.preview(call.Preview)
	f.block("Effect", call.Effect)
	f.arguments("Arguments", call.Arguments)
	f.edit(call)
	f.result(call)
	return f.String()
}

// Question words a request for somebody who is asked about it at once, in the agent's own terminal.
func Question(request approval.Request, colour bool) string {
	f := fields{colour: colour}
	f.text("Summary", request.Summary)
	f.text("Tool", request.Tool)
	f.text("Agent", request.Agent)
	for _, r := range request.Requirements {
		f.text("Why", r.Message)
	}
	f.list("Budget", each(request.Budgets, describeBudget))
	f.warnings(request, time.Now())
	f.preview(request.Preview)
	f.block("Effect", request.Effect)
	f.arguments("Arguments", request.Arguments)
	return f.String()
}

func (f *fields) edit(call *access.Request) {
	f.arguments("Edited to", call.EditedArguments)
	if call.EditedArguments != nil && call.State == store.Pending {
		f.text("WARNING", fmt.Sprintf("an approval is for the edited arguments (edit %d%s), not the agent's own",
			call.Edits, by(lastEvent(call, approval.Edited).By)))
	}
}

func (f *fields) warnings(call approval.Request, now time.Time) {
	if p := call.Previous; p != nil {
		what := "an identical call already ran"
		if p.Edited {
			what = "an identical call was edited, and the edit ran"
		}
		f.text("WARNING", fmt.Sprintf("%s at %s, with outcome %s: request %s",
			what, formatRelative(p.Time, now), p.Outcome, p.ID))
	}
	if p := call.Refused; p != nil {
		f.text("WARNING", fmt.Sprintf("an identical call was %s at %s: request %s",
			p.Outcome, formatRelative(p.Time, now), p.ID))
	}
	if call.Replaces != "" {
		f.text("WARNING", "this was approved as request "+call.Replaces+", but its preview has changed since")
	}
	if len(call.Twins) > 0 {
		f.text("WARNING", "other invocations asked for the same call at the same time, "+
			"and each approval runs it once more: "+strings.Join(call.Twins, ", "))
	}
}

func (f *fields) result(call *access.Request) {
	if d := call.Decision; d != nil {
		deciders := d.DecidedBy
		if d.Approved && len(call.Votes) > 1 {
			deciders = strings.Join(each(call.Votes, func(v approval.Vote) string { return v.By }), ", ")
		}
		when := formatRelative(call.DecidedAt, call.ReadAt)
		f.text("Decision", verdict(d.Approved)+by(deciders)+underGrant(d.Grant)+" at "+when)
		f.text("Reason", d.Reason)
	}
	f.text("Started", formatRelative(call.StartedAt, call.ReadAt))
	if o := call.Outcome; o != nil {
		f.text("Outcome", o.Kind)
		f.text("Message", o.Message)
		f.block("Result", o.Result.Text)
		f.json("Result", o.Result.JSON)
	}
}

// describeState returns a request's state, with what that means for its reviewer.
func describeState(call *access.Request) string {
	switch state := call.State; {
	case call.Damaged:
		return string(state) + "; its stored record is damaged, so it cannot run, and can only be revoked"
	case state == store.Pending && !call.Inbox:
		return "pending; its server's approval port decides it"
	case state.Open() && call.Waiting:
		return string(state) + "; the agent is waiting"
	case state == store.Pending:
		return "pending; the agent is not waiting, so an approval is held for its next identical call"
	case state == store.Approved:
		return "approved; it is held for the agent's next identical call, which must still pass the rules and limits"
	case state == store.Unknown && call.MayRevoke:
		return "unknown; the tool started and its end was never recorded. " +
			"Check the effect, then revoke the request to allow the call again"
	case state == store.Revoked:
		return "revoked" + by(call.RevokedBy)
	}
	return string(call.State)
}

func describeReason(r approval.Reason) string {
	if r.Message == "" {
		return r.Rule
	}
	return r.Message + " (" + r.Rule + ")"
}

func describeRequirement(r approval.Requirement) string {
	approvers := strings.Join(r.ApprovedBy, ", ")
	switch {
	case r.Met:
		return r.String() + ": met" + by(approvers)
	case approvers != "":
		return fmt.Sprintf("%s: %d so far (%s)", r, len(r.ApprovedBy), approvers)
	}
	return r.String()
}

func describeBudget(b approval.BudgetUse) string {
	window := formatWindow(time.Duration(b.PerSeconds * float64(time.Second)))
	spent := fmt.Sprintf("%s: %s of %s spent in the last %s", b.Name, b.Spent, b.Max, window)
	switch {
	case b.Amount == "":
		return spent + "; this call's amount is negative or cannot be worked out, which counts as OVER"
	case b.Over:
		return fmt.Sprintf("%s; this call adds %s, which is OVER", spent, b.Amount)
	}
	return fmt.Sprintf("%s; this call adds %s", spent, b.Amount)
}

func describeVote(v approval.Vote) string {
	return verdict(v.Approved) + by(v.By) + underGrant(v.Grant) + saying(v.Reason)
}

func describeEvent(e approval.Event) string {
	what := string(e.Kind) + by(e.By)
	if e.Outcome != "" {
		what += ": " + e.Outcome
	}
	if e.MadeGrant != "" {
		what += ", and made grant " + e.MadeGrant
	}
	return formatTime(e.Time) + "  " + what + underGrant(e.Grant) + saying(e.Reason)
}

// lastEvent returns the zero event if there is none of that kind.
func lastEvent(call *access.Request, kind approval.EventKind) approval.Event {
	for _, e := range slices.Backward(call.Events) {
		if e.Kind == kind {
			return e
		}
	}
	return approval.Event{}
}

func verdict(approved bool) string {
	if approved {
		return string(store.Approved)
	}
	return string(store.Denied)
}

func underGrant(id string) string {
	if id == "" {
		return ""
	}
	return " under grant " + id
}

func saying(reason string) string {
	if reason == "" {
		return ""
	}
	return ` ("` + reason + `")`
}

// each words items, safely for a terminal.
func each[T any](items []T, word func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = visible.Text(word(item))
	}
	return lines
}
