package calls

import (
	"slices"
	"time"

	"github.com/mcptools/mcp-tools/approval"
)

// An event is the stored form of something that happened to a call. All that a call shows of its
// past is worked out from its events.
type event struct {
	approval.Event
	// Voter is who cast a vote.
	Voter approval.Reviewer `json:"voter,omitzero"`
	// Decides says that a vote denied the request, or was the last approval that it needed.
	Decides bool `json:"decides,omitempty"`
	// VoidsVotes says that a request that is asked again needs all its votes anew.
	VoidsVotes bool `json:"voids_votes,omitempty"`
	// Lapsed says that an end came by time alone.
	Lapsed bool `json:"lapsed,omitempty"`
}

func newEvent(kind approval.EventKind, by string) event {
	return event{Event: approval.Event{Kind: kind, By: by}}
}

// addEvent records that e has happened: just now, unless it has a time.
func (c *Call) addEvent(e event) {
	if e.Time.IsZero() {
		e.Time = c.ReadAt
	}
	// Snapshots share their slices, so none may be extended in place.
	c.record.Events = append(slices.Clip(c.record.Events), e)
	c.Events, c.votes = slices.Clip(c.Events), slices.Clip(c.votes)
	c.showEvent(e)
	c.showVotes()
}

// showEvent sets the call's fields that e accounts for.
func (c *Call) showEvent(e event) {
	c.Events = append(c.Events, e.Event)
	switch e.Kind {
	case approval.Asked:
		c.Decision, c.DecidedAt = nil, time.Time{}
		if e.VoidsVotes {
			c.votes = nil
		}
		if c.CreatedAt.IsZero() {
			c.CreatedAt = e.Time
		}
		if len(c.Events) > 1 {
			c.Revision++
		}
	case approval.Edited:
		c.votes, c.EditedArguments = nil, c.record.Edit
		c.Edits++
		c.Revision++
	case approval.Voted:
		c.votes = append(c.votes, e)
		if e.Decides {
			c.Decision, c.DecidedAt = c.decisionBy(e), e.Time
		}
	case approval.Started:
		c.StartedAt = e.Time
	case approval.StartUndone:
		c.StartedAt = time.Time{}
	case approval.Revoked, approval.Cleared:
		c.RevokedBy, c.FinishedAt = e.By, e.Time
	case approval.Ended:
		if !e.Lapsed {
			c.FinishedAt = e.Time
		}
	}
}

func (c *Call) decisionBy(vote event) *approval.Decision {
	d := &approval.Decision{Approved: vote.approves(), Reason: vote.Reason, DecidedBy: vote.By, Grant: vote.Grant}
	if d.Approved {
		d.EditedArguments = c.EditedArguments
	}
	return d
}

func (e event) approves() bool { return e.Kind == approval.Voted && e.Outcome == string(Approved) }
