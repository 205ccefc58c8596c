// Package approval decides the calls that need confirmation.
//
// The executor puts each such call to one [Port], and nothing else can approve
// it. A port is a Go function ([Func]), a program ([Command]), a web service
// ([Webhook]) or a person ([Inbox]). It may take as long as it needs: the
// executor answers the model meanwhile, and holds a late approval for the
// model's next identical call.
package approval

import (
	"context"
	"encoding/json"
	"time"
)

// A Port decides requests. An error approves nothing. ctx ends when the request expires
// or is revoked, or the server stops. registry.CallFrom finds the asking call in it.
type Port interface {
	Decide(ctx context.Context, req Request) (Decision, error)
}

// A Request asks whether one call may run.
type Request struct {
	// ID stays the same when a request is asked again after a crash.
	ID     string `json:"id"`
	CallID string `json:"call_id"`
	RunID  string `json:"run_id"`
	Caller string `json:"caller"`
	// Agent is the caller's own label for the worker that asked. Nothing proves it.
	Agent string `json:"agent,omitempty"`
	Tool  string `json:"tool"`
	// Arguments are exactly what the tool will get, unless a reviewer edits them. They are a model's text.
	Arguments json.RawMessage `json:"arguments"`
	// Schema is the tool's input schema, which an edit must satisfy.
	Schema    json.RawMessage `json:"schema,omitempty"`
	CreatedAt time.Time       `json:"created_at"`
	// Previous is the latest identical call that started, if there was one.
	Previous *Previous `json:"previous"`
	// Refused is the latest identical request, if a reviewer denied or revoked it. Its Outcome says which.
	Refused *Previous `json:"refused,omitempty"`
	// Twins are the ids of identical requests that other invocations had open at the same time.
	// Each one that is approved runs the tool once more.
	Twins []string `json:"twins,omitempty"`

	// Description is the tool's, as the model read it.
	Description string `json:"description,omitempty"`
	// Summary, Effect and Preview show the arguments that would run: in a line, as the command, request or
	// statement that they make, and as what that would do. After an edit they are empty until a server has made them.
	Summary string   `json:"summary,omitempty"`
	Effect  string   `json:"effect,omitempty"`
	Preview *Preview `json:"preview,omitempty"`
	// Replaces is the id of the request for the same call whose approval was void, because its preview had changed.
	Replaces string `json:"replaces,omitempty"`
	// Reasons say which rules asked.
	Reasons []Reason `json:"reasons"`
	// Requirements must all be met. None is ever removed; an edit or a budget may add one.
	Requirements []Requirement `json:"requirements"`
	// Votes are those that count: an edit voids the ones before it.
	Votes []Vote `json:"votes"`
	// EditedArguments, if set, are a reviewer's, and are what the votes are for and the tool will get.
	EditedArguments json.RawMessage `json:"edited_arguments,omitempty"`
	// Edits counts the edits so far; see [Decision.SeenEdits].
	Edits int `json:"edits"`
	// Revision counts those, and the times that the request was put to reviewers again; see [Decision.SeenRevision].
	Revision int `json:"revision"`
	// Budgets are those that the call counts against, as they stood when it was last put to reviewers.
	Budgets []BudgetUse `json:"budgets,omitempty"`
	// Events list who did what and when, oldest first. They only ever grow at the end.
	Events []Event `json:"events"`
}

// Previous describes an earlier call, identical to the one being decided.
type Previous struct {
	// ID is that of the earlier request.
	ID string `json:"id"`
	// Outcome is "ok" or an error kind.
	Outcome string `json:"outcome"`
	// Time is when the tool started, or the request was refused.
	Time time.Time `json:"time"`
	// Edited says that a reviewer's edit ran in place of the identical arguments.
	Edited bool `json:"edited,omitempty"`
}

// A Decision answers a request. Its zero value denies.
type Decision struct {
	Approved bool `json:"approved"`
	// Reason is for the model. It is part of the answer when the call is denied, edited or fails, and when it is
	// approved in the inbox. After any other approval the result keeps its shape, and the reason follows it as a note.
	Reason string `json:"reason,omitempty"`
	// EditedArguments replace the request's arguments whole. They are
	// validated and guarded like any others.
	EditedArguments json.RawMessage `json:"edited_arguments,omitempty"`
	// DecidedBy names the reviewer.
	DecidedBy string `json:"decided_by,omitempty"`
	// Grant is the id of the grant that gave this approval, if one did. Only the store sets it.
	Grant string `json:"grant,omitempty"`

	// The rest is for decisions in the inbox. A port that decides by itself is nobody in particular.

	// These five describe the [Reviewer] further; see [Decision.By].
	Subject    string   `json:"-"`
	Groups     []string `json:"-"`
	Issuer     string   `json:"-"`
	Nickname   bool     `json:"-"`
	Unverified bool     `json:"-"`
	// SeenEdits, if set, is [Request.Edits] as the reviewer saw it. The decision is refused if somebody
	// has edited the arguments since.
	SeenEdits *int `json:"-"`
	// SeenRevision is the same for [Request.Revision], and so also covers a change of the budgets or requirements.
	SeenRevision *int `json:"-"`
	// Allow, if set, also approves later calls like this one.
	Allow *Allowance `json:"-"`
}

// Reviewer returns who decided.
func (d Decision) Reviewer() Reviewer {
	return Reviewer{
		Name: d.DecidedBy, Subject: d.Subject, Groups: d.Groups,
		Issuer: d.Issuer, Nickname: d.Nickname, Unverified: d.Unverified,
	}
}

// By returns the decision as made by r.
func (d Decision) By(r Reviewer) Decision {
	d.DecidedBy, d.Subject, d.Groups = r.Name, r.Subject, r.Groups
	d.Issuer, d.Nickname, d.Unverified = r.Issuer, r.Nickname, r.Unverified
	return d
}

// Func is a port that decides by calling a function.
type Func func(ctx context.Context, req Request) (Decision, error)

// Decide calls f.
func (f Func) Decide(ctx context.Context, req Request) (Decision, error) { return f(ctx, req) }
