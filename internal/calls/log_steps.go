package calls

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/approval"
)

// This file words the steps of a stored call for the log.

// Entry describes the call's latest step. The arguments are added when the entry is written.
func (c *Call) Entry() Entry {
	e := Entry{
		Time: c.ReadAt, Name: c.Name, CallID: c.CallID, RunID: c.RunID, Caller: c.Caller, Tool: c.Tool,
		Agent: c.Agent, Outcome: string(c.State),
	}
	c.describeOutcome(&e)
	if c.State == Done {
		e.DurationMS = milliseconds(c.FinishedAt.Sub(c.StartedAt))
	}
	if !c.State.Open() && c.record.Waiters > 1 {
		e.Callers = c.record.Waiters
	}
	if c.Reviewed() {
		e.RequestID = c.ID
		c.describeDecision(&e)
	}
	return e
}

func (c *Call) describeOutcome(e *Entry) {
	var latest event
	if len(c.record.Events) > 0 { // A damaged record has none.
		latest = c.record.Events[len(c.record.Events)-1]
	}
	if latest.Lapsed { // It may be noticed much later.
		e.Time = latest.Time
	}
	switch {
	case c.Outcome != nil:
		e.Outcome, e.Cause = c.Outcome.Kind, c.Outcome.Cause
		e.SetMessage(c.Outcome.Message)
		if c.Outcome.LogResult {
			e.SetResult(c.Outcome.Result)
		}
	case c.State == Running:
		e.Outcome = Started
	case latest.Kind == approval.StartUndone:
		e.Outcome, e.Message = StartUndone, "The store did not confirm the start, so the tool was not launched."
	case c.State == Pending && latest.Kind == approval.Asked:
		e.Message = latest.Reason
	case c.State == Denied:
		e.Outcome = deniedOutcome
		e.SetMessage(c.denial())
	case c.State == Unknown:
		e.Outcome, e.Cause = unknownOutcome, "the server that ran the tool stopped reporting"
		e.Message = "The tool started, but its end was never recorded, so its effect may have happened."
	case c.State == Expired && c.Decision != nil:
		e.Message = "The request was approved, but expired before the agent called again, so the tool did not run."
	case c.State == Expired:
		e.Message = "The request expired before it was decided, so the tool did not run."
	case latest.Kind == approval.Cleared:
		e.Outcome = Cleared
		e.Message = "A reviewer cleared the unknown outcome, so the same call can be made again."
	case c.State == Revoked && !c.Reviewed():
		e.Outcome, e.Message = Cancelled, "The caller cancelled the call while the tool was running."
	case c.State == Revoked:
		e.Message = "A reviewer revoked the request, so the tool did not run."
	}
}

func (c *Call) denial() string {
	if c.Decision == nil { // The record is damaged.
		return "The request was denied."
	}
	return fmt.Sprintf("The request was denied by %s.", cmp.Or(c.Decision.DecidedBy, "the approval port"))
}

func (c *Call) describeDecision(e *Entry) {
	if c.State == Revoked {
		// The edit and the reason were the approver's, and stand in that person's entry.
		e.Decision, e.DecidedBy = Revoked, c.RevokedBy
		return
	}
	d := c.Decision
	if d == nil {
		return
	}
	e.Decision, e.DecidedBy, e.Reason = Denied, d.DecidedBy, d.Reason
	e.Unverified = slices.ContainsFunc(c.votes, func(vote event) bool { return vote.Voter.Unverified })
	e.DecidedAfterMS = milliseconds(c.DecidedAt.Sub(c.CreatedAt))
	if !d.Approved {
		return
	}
	e.Decision, e.Grant, e.EditedArguments = Approved, d.Grant, c.loggedEdit()
	if len(c.Votes) > 1 {
		e.ApprovedBy = c.Approvers()
	}
}

// Approvers names those whose approvals count, in the order in which they gave them.
func (c *Call) Approvers() []string {
	var names []string
	for _, vote := range c.Votes {
		if vote.Approved && !slices.Contains(names, vote.By) {
			names = append(names, vote.By)
		}
	}
	return names
}

// voteEntry describes an approval that is not the last that its request needs.
func (c *Call) voteEntry(vote event) Entry {
	e := c.Entry()
	e.Outcome, e.Decision, e.DecidedBy, e.Reason = Voted, Approved, vote.By, vote.Reason
	e.Unverified = vote.Voter.Unverified
	e.EditedArguments = c.loggedEdit()
	return e
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
