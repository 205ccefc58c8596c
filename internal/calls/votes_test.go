package calls_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
)

func from(quorum int, group string) approval.Requirement {
	return approval.Requirement{Reason: approval.Reason{Rule: group}, Reviewers: []string{group}, Quorum: quorum}
}

func needing(requirements ...approval.Requirement) calls.Start {
	return calls.Start{ID: "attempt", Needs: requirements}
}

func approvalBy(name string, groups ...string) approval.Decision {
	return approval.Decision{Approved: true, DecidedBy: name, Groups: groups}
}

func editing(d approval.Decision, amount int) approval.Decision {
	d.EditedArguments = fmt.Appendf(nil, `{"amount":%d}`, amount)
	return d
}

var (
	cfo        = approvalBy("cfo", "finance")
	controller = approvalBy("controller", "finance")
	counsel    = approvalBy("counsel", "legal")
)

// ask returns the id of a new request.
func (s *site) ask(key string, requirements ...approval.Requirement) string {
	return must(s.w.Open(ctx, proposal(key), needing(requirements...))).ID
}

// raceReviews casts n votes at once, on three connections, and returns how many were taken.
func (s *site) raceReviews(n int, id string, vote func(i int) approval.Decision) int {
	reviewers := []*calls.Store{s.Store, s.connect(), s.connect()}
	return s.race(n, func(i int, _ *calls.Worker) bool {
		return errorOf(reviewers[i%len(reviewers)].Review(ctx, id, vote(i), calls.Checks{})) == nil
	})
}

func timeline(c *calls.Call) string {
	var steps []string
	for _, e := range c.Events {
		steps = append(steps, strings.Join(strings.Fields(fmt.Sprint(e.Kind, " ", e.By, " ", e.Outcome)), " "))
	}
	return strings.Join(steps, ", ")
}

func everyRequirementMustBeMet(t *testing.T, s *site) {
	id := s.ask("k", from(2, "finance"), from(1, "legal"))
	claimed := cfo
	claimed.Unverified = true
	for _, outsider := range []approval.Decision{approvalBy("desk"), claimed, no} {
		is(t, errorOf(s.review(ctx, id, outsider)), calls.ErrNotAllowed)
	}
	for _, d := range []approval.Decision{cfo, controller} {
		must(s.review(ctx, id, d))
		isA[*calls.StateError](t, errorOf(s.w.Start(ctx, id, calls.Start{})))
	}
	finance, legal := from(2, "finance"), from(1, "legal")
	finance.ApprovedBy, finance.Met = []string{"cfo", "controller"}, true
	equal(t, "requirements", s.want(id, calls.Pending).Requirements, []approval.Requirement{finance, legal})

	must(s.review(ctx, id, counsel))
	equal(t, "state", must(s.w.Start(ctx, id, calls.Start{})).State, calls.Running)
}

func racingVotesMakeOneQuorum(t *testing.T, s *site) {
	id := s.ask("k", from(3, "finance"))
	taken := s.raceReviews(12, id, func(i int) approval.Decision { return approvalBy(fmt.Sprint(i), "finance") })
	equal(t, "votes taken", taken, 3)
	equal(t, "votes stored", len(s.want(id, calls.Approved).Votes), 3)
	equal(t, "log", s.outcomes(calls.LogFilter{}), "voted voted approved")
}

func onePersonRacingCountsOnce(t *testing.T, s *site) {
	id := s.ask("k", from(2, "finance"))
	taken := s.raceReviews(12, id, func(i int) approval.Decision {
		renamed := approvalBy(fmt.Sprint(i), "finance")
		renamed.Subject = "7"
		return renamed
	})
	equal(t, "votes taken", taken, 1)
	s.want(id, calls.Pending)
}

func oneDenialEndsAQuorum(t *testing.T, s *site) {
	id := s.ask("k", from(2, "finance"), from(1, "legal"))
	must(s.review(ctx, id, cfo))
	denial := counsel
	denial.Approved = false
	must(s.review(ctx, id, denial))
	isA[*calls.StateError](t, errorOf(s.review(ctx, id, controller)))
	equal(t, "timeline", timeline(s.want(id, calls.Denied)),
		"asked bot, voted cfo approved, voted counsel denied, ended approval-denied")
}

func anEditVoidsTheVotes(t *testing.T, s *site) {
	id := s.ask("k", from(2, "finance"))
	must(s.review(ctx, id, cfo))
	needsLegal := func(context.Context, *calls.Call, json.RawMessage) ([]approval.Requirement, error) {
		return []approval.Requirement{from(1, "legal")}, nil
	}
	must(s.Review(ctx, id, editing(controller, 9), calls.Checks{Edit: needsLegal}))
	equal(t, "votes", len(s.want(id, calls.Pending).Votes), 1)

	stale := cfo
	stale.SeenEdits = new(0)
	is(t, errorOf(s.review(ctx, id, stale)), calls.ErrEditedSince)
	must(s.review(ctx, id, editing(cfo, 9))) // The same arguments are no edit.
	equal(t, "edits", s.want(id, calls.Pending).Edits, 1)
	must(s.review(ctx, id, counsel))

	isA[*calls.StateError](t, errorOf(s.w.Start(ctx, id, calls.Start{Edits: 0})))
	started := must(s.w.Start(ctx, id, calls.Start{Edits: 1}))
	equal(t, "arguments", string(must(s.w.WithPayload(ctx, started)).CurrentArguments()), `{"amount":9}`)
}

func racingEditsLeaveOne(t *testing.T, s *site) {
	id := s.ask("k", from(2, "finance"))
	taken := s.raceReviews(12, id, func(i int) approval.Decision {
		d := editing(approvalBy(fmt.Sprint(i), "finance"), 100+i)
		d.SeenEdits = new(0)
		return d
	})
	equal(t, "edits taken", taken, 1)
	c := s.want(id, calls.Pending)
	var edit struct{ Amount int }
	check(t, json.Unmarshal(c.EditedArguments, &edit))
	equal(t, "whose edit it is", fmt.Sprint(edit.Amount-100), c.Votes[0].By)
}

func anEditIsAskedAgainAtItsStart(t *testing.T, s *site) {
	id := s.ask("k", from(1, "finance"))
	must(s.review(ctx, id, editing(cfo, 4000)))
	start := needing(from(2, "finance"))
	start.Edits, start.Meters, start.Spends = 1, meter("run", 1, 0), spend("b", "4000", "4000")
	asked := must(s.w.Start(ctx, id, start))
	equal(t, "state", asked.State, calls.Pending)
	equal(t, "arguments to announce", string(asked.Arguments), `{"amount":5}`)
	equal(t, "decision", s.want(id, calls.Pending).Decision, nil)
	is(t, errorOf(s.review(ctx, id, cfo)), calls.ErrAlreadyVoted)

	// Had the first attempt taken the limit or the budget, this one would be refused.
	must(s.review(ctx, id, controller))
	equal(t, "state", must(s.w.Start(ctx, id, start)).State, calls.Running)
}

func aPortIsNobody(t *testing.T, s *site) {
	named := must(s.w.Open(ctx, forPort("named"), needing(from(1, "finance"))))
	isA[*calls.StateError](t, errorOf(s.w.Ask(ctx, named.ID)))
	isA[*calls.StateError](t, s.w.Decide(ctx, named.ID, cfo, nil))

	edited := s.open(forPort("edited"))
	check(t, s.w.Decide(ctx, edited.ID, allowing(editing(cfo, 4000), approval.Allowance{}), nil))
	start := needing(from(1, "finance"))
	start.Edits = 1
	must(s.w.Start(ctx, edited.ID, start))
	equal(t, "left to people", s.want(edited.ID, calls.Pending).Inbox, true)
	equal(t, "grants", must(s.Grants(ctx, "", true)), nil)
}

func eventsOnlyGrow(t *testing.T, s *site) {
	id := s.ask("k", from(2, "finance"))
	start := calls.Start{ID: "lost", Edits: 1}
	before := s.want(id, calls.Pending).Events
	for _, step := range []func() error{
		func() error { return errorOf(s.review(ctx, id, cfo)) },
		func() error { return errorOf(s.review(ctx, id, editing(controller, 9))) },
		func() error { return errorOf(s.review(ctx, id, cfo)) },
		func() error { return errorOf(s.w.Start(ctx, id, start)) },
		func() error { return s.w.UndoStart(ctx, id, start.ID) },
		func() error { return errorOf(s.w.Start(ctx, id, start)) },
		func() error { return s.SetLeases(-1, id) },
		func() error { return errorOf(s.Revoke(ctx, id, "ops")) },
	} {
		check(t, step())
		after := must(s.Get(ctx, id)).Events
		equal(t, "earlier events", after[:len(before)], before)
		before = after
	}
	equal(t, "timeline", timeline(s.want(id, calls.Revoked)),
		"asked bot, voted cfo approved, edited controller, voted controller approved, voted cfo approved, "+
			"started, start-undone, started, ended outcome-unknown, cleared ops")
}

func anEmptyEditIsNone(t *testing.T, s *site) {
	for _, empty := range []string{"", "null"} {
		c := s.open(forPort("edit " + empty))
		check(t, s.w.Decide(ctx, c.ID, approval.Decision{Approved: true, EditedArguments: []byte(empty)}, nil))
		if edits := s.want(c.ID, calls.Approved).Edits; edits != 0 {
			t.Errorf("%q counts as %d edits", empty, edits)
		}
	}
}
