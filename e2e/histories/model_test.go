package histories

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
)

// This file judges a journal by the rules as the manual states them. It calls nothing of the product.

// What the model counts, apart from faults and the kinds of answer.
const (
	freely      = "a run with no approval"
	byVotes     = "a run by votes"
	byQuorum    = "a run by a quorum"
	byGrant     = "a run by a grant"
	edited      = "a run of an edit"
	overBudget  = "a run over a budget"
	rechecked   = "a run after a recheck"
	secondStart = "a start after one that was undone"
)

var mustHappen = []string{
	freely, byVotes, byQuorum, byGrant, edited, overBudget, rechecked, secondStart,
	"ok", "approval-denied", "outcome-unknown", "run-limit-exceeded", "tool-running", "internal-error",
	string(refused), string(lostCommit), string(lostAnswer), string(killedBefore), string(killedAfter),
	string(frozenBefore), string(frozenAfter), string(powerCut),
}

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
	asked
	storedAt, ranAt time.Time
	// current is what the voters have approved, and would run.
	current payment
	voters  []person
	// deciders are all the needs that the call may have had.
	deciders []need
	votes    int
	// shown is the preview that the last voter had, and rechecked says that it has been made again since.
	shown                              string
	rechecked, wasEdited, programVoted bool
	ended, started, cleared            bool
}

type modelGrant struct {
	terms
	scope
	destination string
	by          person
	until       time.Time
	used        int
	revoked     bool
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

// judge returns the first fact that the rules do not allow. It counts in seen what happened.
func judge(j *journal, a account, seen map[string]int) error {
	m := &model{account: a, calls: map[string]*modelCall{}, grants: map[string]*modelGrant{}, seen: seen}
	for _, pass := range []func(fact) error{m.apply, m.judgeAnswer} {
		for _, f := range j.facts {
			m.now = f.at
			if err := pass(f); err != nil {
				return fmt.Errorf("%s: %w", f, err)
			}
		}
	}
	return errors.Join(m.audit(), m.auditLog())
}

func (m *model) apply(f fact) error {
	switch what := f.what.(type) {
	case fault:
		m.seen[string(what)]++
	case asked:
		return m.ask(what)
	case stored:
		m.calls[what.call].storedAt = m.now
	case previewed:
		if c := m.calls[what.call]; c != nil && what.shows == c.shown {
			c.rechecked = true
		}
	case voted:
		return m.vote(m.calls[what.call], what)
	case revoked:
		c := m.calls[what.call]
		c.ended, c.cleared = true, c.started
	case revokedGrant:
		m.grants[what.id].revoked = true
	case demoted:
		m.demotions = append(m.demotions, f)
	case started:
		return m.start(what)
	case ran:
		return m.run(what)
	case counted:
		if what.own != m.spent(what.caller) || what.shared != m.spent("") {
			return fmt.Errorf("the model has %d and %d", m.spent(what.caller), m.spent(""))
		}
	}
	return nil
}

func (m *model) ask(a asked) error {
	isSame := func(c *modelCall) bool { return c.message == a.message }
	if a.resumed && !slices.ContainsFunc(slices.Collect(maps.Values(m.calls)), isSame) {
		return errors.New("a token led to a call that its agent never made")
	}
	m.calls[a.call] = &modelCall{asked: a, current: a.payment, deciders: append(needsOf(a.payment), treasury)}
	return nil
}

func (m *model) vote(c *modelCall, v voted) error {
	switch {
	case v.by.id == program.id && c.programVoted: // It is asked again if its answer was not stored.
		return nil
	case !slices.ContainsFunc(c.deciders, func(n need) bool { return n.accepts(v.by) }):
		return fmt.Errorf("the voter meets none of %v", c.deciders)
	case v.approves && v.saw != nil && *v.saw != c.current:
		return fmt.Errorf("the voter saw %v, and approved %v", *v.saw, c.current)
	}
	c.votes++
	c.programVoted = c.programVoted || v.by.id == program.id
	if !v.approves {
		c.ended = true
		return nil
	}
	if v.wrote != nil && *v.wrote != c.current {
		c.current, c.voters, c.wasEdited = *v.wrote, nil, true
		c.deciders = append(c.deciders, needsOf(c.current)...)
	}
	c.voters = append(c.voters, v.by)
	c.shown, c.rechecked = v.shown, c.rechecked && c.shown == v.shown
	if v.grant == nil {
		return nil
	}
	if v.grant.lasts > expires || c.current.Amount > v.grant.most {
		return fmt.Errorf("the grant %+v lasts too long, or does not cover %v", *v.grant, c.current)
	}
	m.grants[v.grant.id] = &modelGrant{
		terms: *v.grant, scope: c.scope, destination: c.destination, by: v.by, until: m.now.Add(v.grant.lasts),
	}
	return nil
}

func (m *model) run(r ran) error {
	c := m.calls[r.call]
	switch {
	case c == nil:
		return fmt.Errorf("no agent asked for the call %s", r.call)
	case !c.ranAt.IsZero():
		return fmt.Errorf("the call %s has run before", r.call)
	case !c.started:
		return errors.New("the store has not started the call")
	case r.tool != c.tool || r.caller != c.caller || r.payment != c.current || r.destination != c.destination:
		return fmt.Errorf("the call was %v with %v, for %s", c.scope, c.current, c.destination)
	}
	c.ranAt = m.now
	return nil
}

// start spends what the call needs, unless a start that was undone has.
func (m *model) start(s started) error {
	c := m.calls[s.call]
	amount := c.current.Amount
	switch {
	case c.ended || !c.storedAt.IsZero() && m.now.After(c.storedAt.Add(expires)):
		return fmt.Errorf("the request for %v was denied or revoked, or has expired", c.current)
	case c.started:
		m.seen[secondStart]++
		return nil
	case m.startsInWindow(c.caller) >= rate:
		return fmt.Errorf("%s has passed its rate", c.caller)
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

	if grant, claimed := m.account.grantUsed[s.call]; claimed {
		m.seen[byGrant]++
		return m.use(m.grants[grant], c, needs, s.began)
	}
	for _, n := range needs {
		if !n.metBy(c.voters) {
			return fmt.Errorf("%v needs %+v, and has the votes of %v", c.current, n, c.voters)
		}
	}
	// An editor votes before the preview of the edit exists.
	if c.shown != "" && !c.wasEdited && !c.rechecked {
		return fmt.Errorf("its voters were shown %q, and no preview since has said the same", c.shown)
	}
	m.count(c, needs)
	return nil
}

func (m *model) count(c *modelCall, needs []need) {
	for way, holds := range map[string]bool{
		freely: len(needs) == 0, byVotes: len(needs) > 0, edited: c.current != c.payment,
		byQuorum: c.current.Amount > 1000, overBudget: slices.Contains(needs, treasury), rechecked: c.rechecked,
	} {
		if holds {
			m.seen[way]++
		}
	}
}

// use spends a grant, for a message that came at began.
func (m *model) use(g *modelGrant, c *modelCall, needs []need, began time.Time) error {
	switch {
	case g == nil:
		return fmt.Errorf("no reviewer made the grant for %v", c.current)
	case g.scope != c.scope || g.destination != c.destination:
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
		if d.id != granter.id || !began.After(f.at) {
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
	if len(m.account.running) > 0 {
		return fmt.Errorf("the calls %v have not ended", m.account.running)
	}
	return nil
}

func (m *model) startsInWindow(caller string) (n int) {
	for _, s := range m.spendings {
		if m.now.Sub(s.at) < window && caller == s.caller {
			n++
		}
	}
	return n
}
