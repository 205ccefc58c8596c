package calls

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/mcptools/mcp-tools/approval"
)

// This file counts a request's votes against its requirements.

var (
	// ErrNotAllowed means that a reviewer meets none of a request's requirements.
	ErrNotAllowed = errors.New("you may not decide this request")
	// ErrAlreadyVoted means that a reviewer has approved these very arguments before.
	ErrAlreadyVoted = errors.New("you have already approved this request")
	// ErrEditedSince means that a decision is on arguments that somebody has since replaced.
	ErrEditedSince = errors.New("a reviewer has edited this request since you saw it; look at it again")
)

// A revisedError is an [ErrEditedSince] for any change to what the reviewer saw.
type revisedError struct{}

func (revisedError) Error() string {
	return "this request has changed since you saw it; look at it again"
}

func (revisedError) Is(target error) bool { return target == ErrEditedSince }

// anybody is the requirement of a request that has no other.
var anybody = approval.Requirement{Reason: approval.Reason{Rule: "confirm"}, Quorum: 1}

// showVotes sets the call's Votes, Reasons and Requirements.
func (c *Call) showVotes() {
	if !c.Reviewed() {
		return
	}
	c.Votes = make([]approval.Vote, len(c.votes))
	for i, v := range c.votes {
		c.Votes[i] = approval.Vote{By: v.By, Approved: v.approves(), Reason: v.Reason, Time: v.Time, Grant: v.Grant}
	}
	c.Requirements = slices.Clone(c.record.Requirements)
	if len(c.Requirements) == 0 {
		c.Requirements = []approval.Requirement{anybody}
	}
	c.Reasons = make([]approval.Reason, len(c.Requirements))
	for i, r := range c.Requirements {
		c.Reasons[i], c.Requirements[i] = r.Reason, counted(r, c.votes)
	}
}

// counted returns r with the approvals among votes that count towards it, one for each person.
func counted(r approval.Requirement, votes []event) approval.Requirement {
	var people []approval.Reviewer
	r.ApprovedBy = nil
	for _, v := range votes {
		accepted := r.Accepts(v.Voter) && (v.Grant == "" || !r.NoGrants)
		if v.approves() && accepted && !slices.ContainsFunc(people, v.Voter.Is) {
			people = append(people, v.Voter)
			r.ApprovedBy = append(r.ApprovedBy, v.By)
		}
	}
	r.Met = len(people) >= max(1, r.Quorum)
	return r
}

// unmet returns the requirements that votes leave open.
func unmet(requirements []approval.Requirement, votes []event) []approval.Requirement {
	var open []approval.Requirement
	for _, r := range requirements {
		if r = counted(r, votes); !r.Met {
			open = append(open, r)
		}
	}
	return open
}

// require adds the requirements that the call does not have yet.
func (c *Call) require(more []approval.Requirement) {
	for _, r := range more {
		same := func(other approval.Requirement) bool {
			return r.Reason == other.Reason && r.Quorum == other.Quorum && r.NoGrants == other.NoGrants &&
				slices.Equal(r.Reviewers, other.Reviewers)
		}
		if !slices.ContainsFunc(c.record.Requirements, same) {
			c.record.Requirements = append(slices.Clip(c.record.Requirements), r)
		}
	}
	c.showVotes()
}

// A ballot is a decision whose edit has been checked, and which is ready to be counted.
type ballot struct {
	approval.Decision
	// editNeeds is what the edit would have needed had it come from the model, as far as that is known.
	editNeeds []approval.Requirement
	// madeGrant is the id of the grant that is made along with it.
	madeGrant string
	// redact may be nil.
	redact Redactor
}

// mayVote returns why the decision cannot be taken, if it cannot.
func (c *Call) mayVote(d approval.Decision) error {
	switch {
	case c.State != Pending:
		return &StateError{c}
	case !c.MayDecide(d.Reviewer()):
		return fmt.Errorf("%w: it needs %s", ErrNotAllowed, approval.Outstanding(unmet(c.Requirements, nil)))
	case d.SeenEdits != nil && *d.SeenEdits != c.Edits:
		return ErrEditedSince
	case d.SeenRevision != nil && *d.SeenRevision != c.Revision:
		return revisedError{}
	}
	return nil
}

// vote counts a ballot. One denial ends the request. It is approved once every requirement is met.
func (c *Call) vote(b ballot) error {
	if err := c.mayVote(b.Decision); err != nil {
		return err
	}
	vote := newEvent(approval.Voted, b.DecidedBy)
	vote.Voter, vote.Reason, vote.Grant, vote.MadeGrant = b.Reviewer(), b.Reason, b.Grant, b.madeGrant
	if !b.Approved {
		vote.Outcome, vote.Decides = string(Denied), true
		c.addEvent(vote)
		c.end(Denied, nil)
		return nil
	}

	// Any difference counts, since the tool would see it: even the order of a free-form object's keys.
	isEdit := b.EditedArguments != nil && !bytes.Equal(b.EditedArguments, c.CurrentArguments())
	if isEdit {
		if err := c.dropView(); err != nil {
			return err
		}
		c.record.RedactedEdit = ifDifferent(c.redactEdit(b.EditedArguments, b.redact), b.EditedArguments)
		c.record.Edit = b.EditedArguments
		if c.Budgets != nil { // They show the amounts of the arguments that are replaced.
			c.record.BudgetsBeforeEdit, c.Budgets = c.Budgets, nil
		}
		c.addEvent(newEvent(approval.Edited, b.DecidedBy))
		c.noteGist()
		c.require(b.editNeeds)
	}
	vote.Outcome = string(Approved)
	open := unmet(c.Requirements, append(slices.Clip(c.votes), vote))
	if c.HasVoted(vote.Voter) && len(open) > 0 {
		return fmt.Errorf("%w; it still needs %s", ErrAlreadyVoted, approval.Outstanding(open))
	}
	vote.Decides = len(open) == 0
	c.addEvent(vote)
	c.release()
	if vote.Decides {
		c.enter(Approved)
	} else {
		c.pendingEntries = append(c.pendingEntries, c.voteEntry(vote))
	}
	return nil
}

// HasVoted reports whether one of the votes that count is the reviewer's.
func (c *Call) HasVoted(reviewer approval.Reviewer) bool {
	return slices.ContainsFunc(c.votes, func(vote event) bool { return vote.Voter.Is(reviewer) })
}

// CurrentArguments are those that a vote is for. The call must have its payload.
func (c *Call) CurrentArguments() json.RawMessage {
	if c.EditedArguments != nil {
		return c.EditedArguments
	}
	return c.Arguments
}

// askAgain makes an approved call pending, if it has gained requirements that its votes do not meet, or
// has gone over a budget since they were cast, which voids them. It reports whether it did.
func (c *Call) askAgain(wentOver bool) bool {
	open := unmet(c.Requirements, c.votes)
	asked := newEvent(approval.Asked, c.Caller)
	switch {
	case wentOver:
		asked.Reason, asked.VoidsVotes = "The call has gone over a budget since it was shown.", true
	case len(open) > 0:
		asked.Reason = "The call as it would run also needs " + approval.Outstanding(open) + "."
	default:
		return false
	}
	c.addEvent(asked)
	if slices.ContainsFunc(c.Requirements, approval.Requirement.NeedsPeople) {
		c.leaveToPeople()
	}
	c.enter(Pending)
	return true
}

func (c *Call) leaveToPeople() {
	c.Inbox, c.record.Inbox = true, true
	c.release()
}
