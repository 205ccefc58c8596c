package histories

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/store"
)

var people = []person{
	{"1", "ana", []string{"finance"}, true},
	{"1", "ana, renamed", []string{"finance"}, true},
	{"2", "ben", []string{"finance", "legal"}, true},
	{"3", "cy", []string{"finance", "treasury"}, true},
	{"4", "di", []string{"legal", "treasury"}, true},
	{"5", "desk", nil, true},
	{"", "ben", []string{"finance", "legal"}, false},
}

func (w *world) demote(r *rand.Rand) {
	w.mu.Lock()
	defer w.mu.Unlock()
	d := demoted{id: pick(r, "1", "2", "5"), gone: r.IntN(2) == 0}
	if _, already := w.demotions[d.id]; !already {
		w.demotions[d.id] = d
		w.journal.note(d)
	}
}

func (w *world) findReviewer(who approval.Reviewer) (approval.Reviewer, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	d, isDemoted := w.demotions[who.Subject]
	if isDemoted {
		who.Groups = nil
	}
	return who, !d.gone
}

func (w *world) pending() []*store.Call {
	isDecided := func(c *store.Call) bool { return c.State != store.Pending }
	return slices.DeleteFunc(w.requests(store.Filter{}), isDecided)
}

// review has one or two people look at a recent request, and decide it a little later.
func (w *world) review(r *rand.Rand) {
	pending := w.pending()
	if len(pending) == 0 {
		return
	}
	request := pending[r.IntN(1+r.IntN(len(pending)))]
	for range 1 + r.IntN(2) {
		pause(r, 40*time.Millisecond)
		vote, d := anyVote(r, request)
		w.cast(r, request, vote, d)
	}
}

// decideAll has people who cannot be demoted vote on each pending request, until that is settled.
func (w *world) decideAll(r *rand.Rand) {
	for _, request := range w.pending() {
		if request.Caller != steady {
			continue
		}
		// The two cannot make a quorum of finance.
		approves := len(request.Events) < 3 && r.IntN(4) > 0
		for _, who := range people[3:5] {
			vote := voted{call: request.CallID, by: who, approves: approves, shown: shownWith(request.Request)}
			w.cast(r, request, vote, who.decision(approves))
		}
	}
}

func (w *world) cast(r *rand.Rand, request *store.Call, vote voted, d approval.Decision) {
	if _, known := w.findReviewer(d.Reviewer()); known {
		s := w.anyServer(r)
		// The journal has the vote if the store took it.
		_, _ = pick(r, s.Review, s.Review, s.store.Review)(reviewing(vote, s), request.ID, d)
	}
}

// reviewing gives the guard, which checks an edit, a visit too.
func reviewing(vote voted, s server) context.Context {
	return context.WithValue(noting(vote), visitKey{}, &visit{link: s.link})
}

func (p person) decision(approves bool) approval.Decision {
	return approval.Decision{
		Approved: approves, DecidedBy: p.name, Subject: p.id, Groups: p.groups, Unverified: !p.verified,
	}
}

func shownWith(request approval.Request) string {
	if request.Preview == nil {
		return ""
	}
	return request.Preview.Content
}

// anyVote returns one vote, for the model and for the store.
func anyVote(r *rand.Rand, request *store.Call) (voted, approval.Decision) {
	who := pick(r, people...)
	vote := voted{call: request.CallID, by: who, approves: r.IntN(15) > 0, shown: shownWith(request.Request)}
	d := who.decision(vote.approves)
	if r.IntN(5) > 0 {
		vote.saw, d.SeenEdits = new(decode(request.Arguments)), &request.Edits
		if request.EditedArguments != nil {
			vote.saw = new(decode(request.EditedArguments))
		}
	}
	if r.IntN(6) == 0 {
		vote.wrote = new(anyPayment(r))
		d.EditedArguments = must(json.Marshal(vote.wrote))
	}
	if r.IntN(2) == 0 {
		vote.grant = &terms{
			most: pick(r, 200, 500, 3000), uses: pick(r, 0, 1, 2, 3),
			lasts: pick(r, 2*time.Second, 10*time.Second, expires, expires, 2*expires),
		}
		d.Allow = &approval.Allowance{When: strconv.Itoa(vote.grant.most), For: vote.grant.lasts, Uses: vote.grant.uses}
	}
	return vote, d
}

func (w *world) revoke(r *rand.Rand) {
	if requests := w.requests(store.Filter{Brief: true}); len(requests) > 0 {
		request := pick(r, requests...)
		// It may well come too late.
		_, _ = w.anyServer(r).store.Revoke(noting(revoked{request.CallID}), request.ID, "ops")
	}
}

func (w *world) revokeGrant(r *rand.Rand) {
	if grants := w.grants(store.GrantFilter{}); len(grants) > 0 {
		id := pick(r, grants...).ID
		// The link may be cut.
		_, _ = w.anyServer(r).store.RevokeGrant(noting(revokedGrant{id}), id, "ops")
	}
}
