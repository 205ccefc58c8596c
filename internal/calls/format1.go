package calls

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/schema"
)

// format1Body is a call as store format 1 kept it.
type format1Body struct {
	payload
	Name       string             `json:"name"`
	Tool       string             `json:"tool"`
	Caller     string             `json:"caller"`
	CallID     string             `json:"call_id"`
	RunID      string             `json:"run_id"`
	Inbox      bool               `json:"inbox"`
	Previous   *approval.Previous `json:"previous"`
	Decision   *approval.Decision `json:"decision"`
	RevokedBy  string             `json:"revoked_by"`
	Outcome    *Outcome           `json:"outcome"`
	CreatedAt  time.Time          `json:"created_at"`
	DecidedAt  time.Time          `json:"decided_at"`
	StartedAt  time.Time          `json:"started_at"`
	FinishedAt time.Time          `json:"finished_at"`
	Worker     struct {
		Definition string        `json:"definition"`
		Keep       time.Duration `json:"keep"`
		Owner      string        `json:"owner"`
	} `json:"books"`
}

// format1Key is the key that format 1 gave a call. kind is "confirm" or "direct".
func format1Key(kind, definition string, i Identity) string {
	return Digest(kind, definition, i.Caller, cmp.Or(i.Run, i.Session), i.Arguments)
}

// UpgradeFormat1 returns a row of store format 1 in format 2. A damaged row is returned as it is.
//
// A call without approval keeps its key, since its arguments were not stored; see [Proposal.keys].
func UpgradeFormat1(row storage.Call) (storage.Call, error) {
	var old format1Body
	if json.Unmarshal(row.Body, &old) != nil || old.CreatedAt.IsZero() {
		return row, nil
	}
	r := record{
		Version: recordVersion,
		Name:    old.Name, Tool: old.Tool, Caller: old.Caller, CallID: old.CallID, RunID: old.RunID,
		Validity: old.Worker.Definition, Inbox: old.Inbox, Keep: old.Worker.Keep, Previous: old.Previous,
		Events: old.events(row), Outcome: old.Outcome, Owner: old.Worker.Owner,
	}
	if old.Decision != nil {
		r.Edit = old.Decision.EditedArguments
	}
	var err error
	if row.Reviewed {
		identity := Identity{
			Name: old.Name, Tool: old.Tool, Caller: old.Caller, Run: old.RunID,
			Arguments: string(schema.Arguments{JSON: old.Arguments}.Canonical()),
		}
		// Only the old key tells whether the agent had named the run.
		r.ExplicitRun = row.Key == format1Key("confirm", old.Worker.Definition, identity)
		if !r.ExplicitRun {
			identity.Run = ""
		}
		row.Key, r.Requirements = identity.reviewedKey(), []approval.Requirement{anybody}
		row.Payload, err = plainjson.Marshal(old.payload)
		if err != nil {
			return row, err
		}
	}
	row.Body, err = plainjson.Marshal(r)
	return row, err
}

func (old format1Body) events(row storage.Call) []event {
	var events []event
	add := func(kind approval.EventKind, at time.Time, by string) *event {
		events = append(events, event{Event: approval.Event{Kind: kind, Time: at, By: by}})
		return &events[len(events)-1]
	}
	add(approval.Asked, old.CreatedAt, old.Caller)
	if d := old.Decision; d != nil {
		if d.EditedArguments != nil {
			add(approval.Edited, old.DecidedAt, d.DecidedBy)
		}
		vote := add(approval.Voted, old.DecidedAt, d.DecidedBy)
		vote.Voter = approval.Reviewer{Name: d.DecidedBy, Unverified: true}
		vote.Outcome, vote.Reason, vote.Decides = string(Denied), d.Reason, true
		if d.Approved {
			vote.Outcome = string(Approved)
		}
	}
	if !old.StartedAt.IsZero() {
		add(approval.Started, old.StartedAt, "")
	}
	switch State(row.State) {
	case Revoked:
		kind := approval.Revoked
		if row.Reviewed && !old.StartedAt.IsZero() {
			kind = approval.Cleared
		}
		add(kind, old.FinishedAt, old.RevokedBy)
	case Done, Denied:
		ended := add(approval.Ended, old.FinishedAt, "")
		ended.Outcome = cmp.Or(old.Outcome, &Outcome{Kind: deniedOutcome}).Kind
	case Expired:
		ended := add(approval.Ended, row.ExpiresAt.UTC(), "")
		ended.Outcome, ended.Lapsed = string(Expired), true
	case Unknown:
		ended := add(approval.Ended, row.LeaseUntil.UTC(), "")
		ended.Outcome, ended.Lapsed = unknownOutcome, true
	}
	return events
}
