package histories

import (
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

// review has somebody look at a recent request, and decide it a little later.
func (w *world) review(r *rand.Rand) {
	isDecided := func(c *store.Call) bool { return c.State != store.Pending }
	pending := slices.DeleteFunc(w.requests(store.Filter{Limit: 12}), isDecided)
	if len(pending) == 0 {
		return
	}
	request := pending[r.IntN(1+r.IntN(len(pending)))]
	pause(r, 200*time.Millisecond)
	vote, d := anyVote(r, request)
	if _, known := w.findReviewer(d.Reviewer()); !known {
		return
	}

	s := w.anyServer(r)
	decided, err := pick(r, s.Review, s.Review, s.store.Review)(w.journal.noting(vote), request.ID, d)
	if err != nil || vote.grant == nil {
		return
	}
	for _, e := range decided.Events {
		if e.MadeGrant != "" {
			vote.grant.id = e.MadeGrant
		}
	}
}

// anyVote returns one vote, for the model and for the store.
func anyVote(r *rand.Rand, request *store.Call) (voted, approval.Decision) {
	who := pick(r, people...)
	vote := voted{call: request.CallID, by: who, approves: r.IntN(15) > 0}
	d := approval.Decision{
		Approved: vote.approves, DecidedBy: who.name, Subject: who.id, Groups: who.groups, Unverified: !who.verified,
	}
	if r.IntN(5) > 0 {
		vote.saw, d.SeenEdits = new(decode(request.Arguments)), &request.Edits
		if request.EditedArguments != nil {
			vote.saw = new(decode(request.EditedArguments))
		}
	}
	if r.IntN(4) == 0 {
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
	if requests := w.requests(store.Filter{Limit: 12}); len(requests) > 0 {
		request := pick(r, requests...)
		// It may well come too late.
		_, _ = w.anyServer(r).store.Revoke(w.journal.noting(revoked{request.CallID}), request.ID, "ops")
	}
}

func (w *world) revokeGrant(r *rand.Rand) {
	if grants := w.grants(store.GrantFilter{}); len(grants) > 0 {
		id := pick(r, grants...).ID
		// The link may be cut.
		_, _ = w.anyServer(r).store.RevokeGrant(w.journal.noting(revokedGrant{id}), id, "ops")
	}
}
