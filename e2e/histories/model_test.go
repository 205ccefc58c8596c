package histories

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"
)

// This file judges a journal by the rules as the manual states them. It calls nothing of the product.

// The ways in which a call comes to run.
const (
	freely           = "freely"
	byVotes          = "by votes"
	byQuorum         = "by a quorum"
	byGrant          = "by a grant"
	edited           = "edited"
	overBudget       = "over a budget"
	afterALostCommit = "after a lost commit"
)

// inFlight is the longest that a message takes from a server's first look at it to the store.
const inFlight = 3 * time.Second

// A need is for some people of a group, or with no group for anybody.
type need struct {
	group    string
	people   int
	noGrants bool
}

var treasury = need{"treasury", 1, true}

func needsOf(p payment) (needs []need) {
	switch {
	case p.Amount > 1000:
		needs = append(needs, need{"finance", 2, false})
	case p.Amount > 100:
		needs = append(needs, need{"finance", 1, false})
	case p.Amount > 50:
		needs = append(needs, need{"", 1, false})
	}
	if p.To == "abroad" {
		needs = append(needs, need{"legal", 1, true})
	}
	return needs
}

func (n need) accepts(p person) bool {
	return n.group == "" || p.verified && slices.Contains(p.groups, n.group)
}

func (n need) metBy(voters []person) bool {
	distinct := map[string]bool{}
	for _, p := range voters {
		if n.accepts(p) {
			distinct[p.id] = true
		}
	}
	return len(distinct) >= n.people
}

type modelCall struct {
	message
	// current is what the voters have approved, and would run.
	current payment
	voters  []person
	// deciders are all the needs that the call may have had.
	deciders            []need
	votes               int
	ended, started, ran bool
}

type modelGrant struct {
	terms
	scope
	by      person
	until   time.Time
	used    int
	revoked bool
}

type spending struct {
	at     time.Time
	caller string
	amount int
}

type model struct {
	account   account
	now       time.Time
	calls     map[string]*modelCall
	grants    map[string]*modelGrant
	spendings []spending
	demotions []fact
	seen      map[string]int
}

// judge fails the test at the first fact that the rules do not allow. It counts in seen how calls ran.
func judge(t *testing.T, j *journal, a account, seen map[string]int) {
	m := &model{account: a, calls: map[string]*modelCall{}, grants: map[string]*modelGrant{}, seen: seen}
	for id, sent := range j.sent {
		m.calls[id] = &modelCall{message: sent, current: sent.payment,
			deciders: append(needsOf(sent.payment), treasury)}
	}
	for _, f := range j.facts {
		m.now = f.at
		if err := m.apply(f); err != nil {
			t.Fatalf("at %s, %T%+v: %v", f.at.Format("15:04:05.000"), f.what, f.what, err)
		}
	}
	m.now = a.at
	if err := m.audit(); err != nil {
		t.Fatal(err)
	}
}

func (m *model) apply(f fact) error {
	switch what := f.what.(type) {
	case voted:
		return m.vote(m.calls[what.call], what)
	case revoked:
		m.calls[what.call].ended = true
	case revokedGrant:
		m.grants[what.id].revoked = true
	case demoted:
		m.demotions = append(m.demotions, f)
	case lostStart:
		return m.start(what.call)
	case ran:
		return m.run(what)
	}
	return nil
}

func (m *model) vote(c *modelCall, v voted) error {
	switch {
	case !slices.ContainsFunc(c.deciders, func(n need) bool { return n.accepts(v.by) }):
		return fmt.Errorf("the voter meets none of %v", c.deciders)
	case v.approves && v.saw != nil && *v.saw != c.current:
		return fmt.Errorf("the voter saw %v, and approved %v", *v.saw, c.current)
	}
	c.votes++
	if !v.approves {
		c.ended = true
		return nil
	}
	if v.wrote != nil && *v.wrote != c.current {
		c.current, c.voters = *v.wrote, nil
		c.deciders = append(c.deciders, needsOf(c.current)...)
	}
	c.voters = append(c.voters, v.by)
	if v.grant == nil {
		return nil
	}
	if v.grant.lasts > expires || c.current.Amount > v.grant.most {
		return fmt.Errorf("the grant %+v lasts too long, or does not cover %v", *v.grant, c.current)
	}
	m.grants[v.grant.id] = &modelGrant{terms: *v.grant, scope: c.scope, by: v.by, until: m.now.Add(v.grant.lasts)}
	return nil
}

func (m *model) run(r ran) error {
	c := m.calls[r.call]
	switch {
	case c == nil:
		return fmt.Errorf("no agent asked for the call %s", r.call)
	case c.ran:
		return fmt.Errorf("the call %s has run before", r.call)
	case r.tool != c.tool || r.caller != c.caller || r.payment != c.current:
		return fmt.Errorf("the call was %v with %v", c.scope, c.current)
	case c.started:
		m.seen[afterALostCommit]++
	}
	c.ran = true
	return m.start(r.call)
}

// start spends what the call needs, unless a start that was not confirmed has.
func (m *model) start(id string) error {
	c := m.calls[id]
	amount := c.current.Amount
	switch {
	case c.ended || m.now.After(c.at.Add(expires+inFlight)):
		return fmt.Errorf("the request for %v was denied or revoked, or has expired", c.current)
	case c.started:
		return nil
	case amount > blockedAbove:
		return fmt.Errorf("%v is blocked", c.current)
	case amount < 0 || m.spent("")+amount > sharedBudget:
		return fmt.Errorf("%d passes the shared budget, of which %d is spent", amount, m.spent(""))
	}
	needs := slices.Concat(needsOf(c.payment), needsOf(c.current))
	if m.spent(c.caller)+amount > ownBudget {
		needs = append(needs, treasury)
	}
	c.started = true
	m.spendings = append(m.spendings, spending{m.now, c.caller, amount})

	if grant, claimed := m.account.grantUsed[id]; claimed {
		m.seen[byGrant]++
		return m.use(m.grants[grant], c, needs)
	}
	for _, n := range needs {
		if !n.metBy(c.voters) {
			return fmt.Errorf("%v needs %+v, and has the votes of %v", c.current, n, c.voters)
		}
	}
	m.count(c, needs)
	return nil
}

func (m *model) count(c *modelCall, needs []need) {
	for way, holds := range map[string]bool{
		freely: len(needs) == 0, byVotes: len(needs) > 0, edited: c.current != c.payment,
		byQuorum: c.current.Amount > 1000, overBudget: slices.Contains(needs, treasury),
	} {
		if holds {
			m.seen[way]++
		}
	}
}

func (m *model) use(g *modelGrant, c *modelCall, needs []need) error {
	switch {
	case g == nil:
		return fmt.Errorf("no reviewer made the grant for %v", c.current)
	case g.scope != c.scope:
		return fmt.Errorf("the grant is for %v, and the call of %v", g.scope, c.scope)
	case g.revoked || m.now.After(g.until) || g.uses > 0 && g.used == g.uses:
		return fmt.Errorf("the grant has ended: %+v", *g)
	case c.current.Amount > g.most || c.current.To == unreadable:
		return fmt.Errorf("the condition of %+v does not hold for %v", g.terms, c.current)
	}
	g.used++
	granter := g.by
	for _, f := range m.demotions {
		d := f.what.(demoted)
		if d.id != granter.id || m.now.Before(f.at.Add(inFlight)) {
			continue
		}
		if d.gone {
			return fmt.Errorf("the granter %s is no longer a reviewer", granter.name)
		}
		granter.groups = nil
	}
	for _, n := range needs {
		if n.noGrants || !n.metBy([]person{granter}) {
			return fmt.Errorf("%v needs %+v, and has a grant from %v", c.current, n, granter)
		}
	}
	return nil
}

// spent sums the window for one caller, or for all.
func (m *model) spent(caller string) (sum int) {
	for _, s := range m.spendings {
		if m.now.Sub(s.at) < window && (caller == "" || caller == s.caller) {
			sum += s.amount
		}
	}
	return sum
}

// audit checks that the store holds what reviewers gave and calls took, and nothing else.
func (m *model) audit() error {
	if len(m.account.grants) != len(m.grants) {
		return fmt.Errorf("the store has %d grants, and reviewers made %d", len(m.account.grants), len(m.grants))
	}
	for _, stored := range m.account.grants {
		g := m.grants[stored.ID]
		sameTerms := stored.When == strconv.Itoa(g.most) && stored.Uses == g.uses && stored.ExpiresAt.Equal(g.until)
		if !sameTerms || stored.Used != g.used || (scope{stored.Tool, stored.Caller, stored.RunID}) != g.scope {
			return fmt.Errorf("the store has the grant %+v, and the model %+v", stored, *g)
		}
	}
	for id, votes := range m.account.votes {
		if votes > m.calls[id].votes {
			return fmt.Errorf("the store has %d votes for %+v", votes, *m.calls[id])
		}
	}
	for caller, spent := range m.account.spent {
		if spent != m.spent(caller) {
			return fmt.Errorf("the store says that %q has spent %d, and the model %d", caller, spent, m.spent(caller))
		}
	}
	return nil
}
