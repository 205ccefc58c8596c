package calls_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
)

func allowing(d approval.Decision, allow approval.Allowance) approval.Decision {
	d.Allow = &allow
	return d
}

// grant has finance make a grant, and returns the start of a call that it covers.
func (s *site) grant(allow approval.Allowance) (id string, start calls.Start) {
	must(s.review(ctx, s.ask("granted", from(1, "finance")), allowing(cfo, allow)))
	start = needing(from(1, "finance"))
	start.Grants = must(s.Grants(ctx, "billing", true))[:1]
	return start.Grants[0].ID, start
}

func (s *site) wantGrant(id string, state approval.GrantState, used int) {
	s.t.Helper()
	g := must(s.GetGrant(ctx, id))
	equal(s.t, "the grant's state", g.State, state)
	equal(s.t, "its uses taken", g.Used, used)
}

func racingCallsTakeExactlyAGrantsUses(t *testing.T, s *site) {
	id, start := s.grant(approval.Allowance{Uses: 7})
	var waiting []string
	for i := range 15 {
		waiting = append(waiting, s.ask(fmt.Sprint("waiting ", i), start.Needs...))
	}
	started := s.race(30, func(i int, w *calls.Worker) bool {
		if i%2 == 0 {
			return must(w.Open(ctx, proposal(fmt.Sprint(i)), start)).State == calls.Running
		}
		_, err := w.Start(ctx, waiting[i/2], start)
		if err != nil {
			is(t, err, calls.ErrNoGrant)
		}
		return err == nil
	})
	equal(t, "calls started", started, 7)
	equal(t, "counts", must(s.Count(ctx, "billing")),
		map[calls.State]int{calls.Pending: 23, calls.Approved: 1, calls.Running: 7})
	s.wantGrant(id, approval.GrantUsedUp, 7)
}

func racingStartsOfOneCallTakeOneUse(t *testing.T, s *site) {
	id, start := s.grant(approval.Allowance{})
	request := s.ask("k", start.Needs...)
	started := s.race(9, func(_ int, w *calls.Worker) bool { return errorOf(w.Start(ctx, request, start)) == nil })
	equal(t, "starts", started, 1)
	equal(t, "decision", *s.want(request, calls.Running).Decision,
		approval.Decision{Approved: true, DecidedBy: "cfo", Grant: id})
	s.wantGrant(id, approval.GrantLive, 1)
}

func aGrantIsBoundToItsCalls(t *testing.T, s *site) {
	p := proposal("k")
	p.Identity.Tool, p.Identity.Caller, p.Identity.Run = p.Tool, p.Caller, p.RunID
	p.Validity = calls.Definition{Destination: "staging"}.Validity()
	must(s.review(ctx, s.open(p).ID, allowing(cfo, approval.Allowance{})))
	equal(t, "grants for the same calls", len(must(s.w.LiveGrants(ctx, p.Identity, p.Validity))), 1)

	for what, change := range map[string]func(*calls.Proposal){
		"manifest":    func(p *calls.Proposal) { p.Identity.Name = "other" },
		"tool":        func(p *calls.Proposal) { p.Identity.Tool = "other" },
		"caller":      func(p *calls.Proposal) { p.Identity.Caller = "other" },
		"run":         func(p *calls.Proposal) { p.Identity.Run = "other" },
		"lack of run": func(p *calls.Proposal) { p.Identity.Run = "" },
		"destination": func(p *calls.Proposal) { p.Validity = calls.Definition{Destination: "other"}.Validity() },
	} {
		other := p
		change(&other)
		equal(t, "grants for another "+what, must(s.w.LiveGrants(ctx, other.Identity, other.Validity)), nil)
	}
}

func aGrantIsOneVote(t *testing.T, s *site) {
	id, start := s.grant(approval.Allowance{})
	eachByItself := from(1, "finance")
	eachByItself.NoGrants = true
	for i, more := range []approval.Requirement{from(2, "finance"), from(1, "legal"), eachByItself} {
		is(t, errorOf(s.w.Start(ctx, s.ask(fmt.Sprint("stored ", i), more), start)), calls.ErrNoGrant)
		stricter := needing(more)
		stricter.Grants = start.Grants
		opened := must(s.w.Open(ctx, proposal(fmt.Sprint("new ", i)), stricter))
		equal(t, "votes", len(s.want(opened.ID, calls.Pending).Votes), 0)
	}
	start.Spends = spendOr(from(1, "finance"), "b", "2", "1")
	opened := must(s.w.Open(ctx, proposal("over a budget"), start))
	is(t, errorOf(s.w.Start(ctx, opened.ID, start)), calls.ErrNoGrant)
	is(t, errorOf(s.w.Start(ctx, s.ask("over it since", start.Needs...), start)), calls.ErrNoGrant)
	s.wantGrant(id, approval.GrantLive, 0)
}

// A server may have read a grant just before it ended.
func anEndedGrantCoversNothing(t *testing.T, s *site) {
	const moment = 20 * time.Millisecond
	id, start := s.grant(approval.Allowance{For: moment})
	time.Sleep(2 * moment)
	request := must(s.w.Open(ctx, proposal("k"), start)).ID
	is(t, errorOf(s.w.Start(ctx, request, start)), calls.ErrNoGrant)
	must(s.RevokeGrant(ctx, id, "ops", ""))
	s.wantGrant(id, approval.GrantExpired, 0)

	// The caller goes on waiting for people, and hears of no limit before they have decided.
	start.Spends = spend("b", "2", "1")
	is(t, errorOf(s.w.Start(ctx, request, start)), calls.ErrNoGrant)

	check(t, s.Prune(ctx))
	equal(t, "live grants", must(s.Grants(ctx, "billing", false)), nil)
	equal(t, "grants kept", len(must(s.Grants(ctx, "billing", true))), 1)
}

func revokingLosesNoUse(t *testing.T, s *site) {
	id, start := s.grant(approval.Allowance{})
	usedBefore := 0
	started := s.race(30, func(i int, w *calls.Worker) bool {
		if i == 15 {
			usedBefore = must(s.RevokeGrant(ctx, id, "ops", "")).Used
			return false
		}
		return must(w.Open(ctx, proposal(fmt.Sprint(i)), start)).State == calls.Running
	})
	equal(t, "calls started", started, usedBefore)
	s.wantGrant(id, approval.GrantRevoked, started)
	equal(t, "a later call", must(s.w.Open(ctx, proposal("later"), start)).State, calls.Pending)
}

func aRefusedCallTakesNoUse(t *testing.T, s *site) {
	id, start := s.grant(approval.Allowance{Uses: 2})
	limited, costly := start, start
	limited.Meters, costly.Spends = meter("run", 1, 0), spend("b", "2", "1")
	check(t, s.w.Take(ctx, limited.Meters))
	request := s.ask("waiting", start.Needs...)
	isA[*calls.QuotaError](t, errorOf(s.w.Open(ctx, proposal("new"), limited)))
	isA[*calls.QuotaError](t, errorOf(s.w.Start(ctx, request, limited)))
	isA[*calls.BudgetError](t, errorOf(s.w.Open(ctx, proposal("new"), costly)))
	isA[*calls.BudgetError](t, errorOf(s.w.Start(ctx, request, costly)))
	equal(t, "votes", len(s.want(request, calls.Pending).Votes), 0)
	s.wantGrant(id, approval.GrantLive, 0)
}

func aBadGrantIsNotStored(t *testing.T, s *site) {
	id := s.ask("k", from(1, "finance"), from(1, "legal"))
	must(s.review(ctx, id, counsel))
	is(t, errorOf(s.review(ctx, id, allowing(editing(cfo, 9), approval.Allowance{}))), calls.ErrBadGrant)
	is(t, errorOf(s.review(ctx, id, allowing(cfo, approval.Allowance{}))), calls.ErrBadGrant)
	equal(t, "timeline", timeline(s.want(id, calls.Pending)), "asked bot, voted counsel approved")
	equal(t, "grants", must(s.Grants(ctx, "", true)), nil)
	equal(t, "log", s.outcomes(calls.LogFilter{}), "voted")
}
