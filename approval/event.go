package approval

import "time"

// An Event is something that happened to a request.
type Event struct {
	Kind EventKind `json:"kind"`
	Time time.Time `json:"time"`
	// By is who did it: the caller that asked, or the reviewer who voted, edited, revoked or cleared.
	By string `json:"by,omitempty"`
	// Outcome is "approved" or "denied" for a vote. For an end it is "ok", "expired" or an error kind.
	Outcome string `json:"outcome,omitempty"`
	// Reason is a voter's own words, or why a request was asked again.
	Reason string `json:"reason,omitempty"`
	// Grant is the id of the grant that cast a vote, and MadeGrant that of one that was made with it.
	Grant     string `json:"grant,omitempty"`
	MadeGrant string `json:"made_grant,omitempty"`
}

// An EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	// Asked comes first, and again if an approved call turns out to need more.
	Asked   EventKind = "asked"
	Voted   EventKind = "voted"
	Edited  EventKind = "edited"
	Revoked EventKind = "revoked"
	Started EventKind = "started"
	// StartUndone takes back a start that the store did not confirm, and for which nothing was launched.
	StartUndone EventKind = "start-undone"
	Ended       EventKind = "ended"
	// Cleared is a reviewer's word that an unknown outcome has been looked into.
	Cleared EventKind = "cleared"
)
