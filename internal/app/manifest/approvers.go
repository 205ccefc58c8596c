package manifest

import (
	"slices"
	"strconv"
	"strings"
)

// Approvers say who decides the requests of a rule.
type Approvers struct {
	// Reviewers are names of people or groups. None means anybody.
	Reviewers []string
	Quorum    int
	NoGrants  bool
	// Notify is told as well as the inbox's own.
	Notify Notify
}

func (p *Parser) reviewers(n *Node) []string {
	if n.kind == list && len(n.items) == 0 {
		p.Errorf(n, "name at least one person or group, or remove `reviewers` to let any reviewer decide")
	}
	return p.Words(n)
}

// checkApprovers reports a rule whose requests nobody could approve. The whole manifest must have been read.
func (p *Parser) checkApprovers(r Rule) {
	p.checkInbox(r)
	if p.sectionIsFaulty("auth") {
		return
	}
	mistakes := len(p.mistakes)
	for i, name := range r.Reviewers {
		p.checkReviewer(name, r.Node.At("reviewers", strconv.Itoa(i)))
	}
	named := r.Node.Get("reviewers")
	if r.Quorum > 1 && len(p.mistakes) == mistakes && (named == nil || !named.Faulty()) {
		p.checkQuorum(r)
	}
}

// sectionIsFaulty reports whether a top-level key has a mistake, so that what it declares is not known.
func (p *Parser) sectionIsFaulty(key string) bool {
	section := p.m.Node.Get(key)
	return section != nil && section.Faulty()
}

func (p *Parser) checkInbox(r Rule) {
	if p.m.Approval.Inbox || p.sectionIsFaulty("approval") {
		return
	}
	var key string
	switch {
	case len(r.Reviewers) > 0:
		key = "reviewers"
	case r.Quorum > 1:
		key = "quorum"
	case r.Notify != Notify{}:
		key = "notify"
	default:
		return
	}
	advice := "add `approval: inbox`"
	if p.m.Node.Get("approval") != nil {
		advice = "add `inbox: {}` to `approval`"
	}
	p.IndependentErrorf(r.Node.At(key), "`%s` is for requests that people decide, and there is no inbox; %s",
		key, advice)
}

func (p *Parser) checkReviewer(name string, n *Node) {
	auth := p.m.Auth
	var known []string
	for _, reviewer := range auth.Reviewers {
		known = append(known, reviewer.Name)
		known = append(known, reviewer.Groups...)
	}
	slices.Sort(known)
	switch {
	case slices.Contains(known, name):
	case auth.OIDC != nil: // Only the provider knows its people and groups.
	case slices.ContainsFunc(auth.Agents, func(a Agent) bool { return a.Name == name }):
		p.Errorf(n, "%q is an agent, and agents never decide; name a person or a group of `auth.reviewers`", name)
	case len(known) == 0:
		p.Errorf(n, "no reviewer or group is named %q; declare the people who decide in `auth.reviewers`", name)
	default:
		p.Errorf(n, "no reviewer or group is named %q; %s", name, Advice(name, slices.Compact(known)))
	}
}

func (p *Parser) checkQuorum(r Rule) {
	people, known := p.m.Auth.count(r.Reviewers)
	if !known || people >= r.Quorum {
		return
	}
	among := "`auth.reviewers`"
	if len(r.Reviewers) > 0 {
		among = strings.Join(r.Reviewers, " or ")
	}
	p.Errorf(r.Node.At("quorum"), "a quorum of %d cannot be reached: the number of people in %s is %d; "+
		"lower it, or add reviewers", r.Quorum, among, people)
}

// count returns how many people answer to any of the names, or to any name if there is none. That
// is not known if an identity provider may add to them.
func (a Auth) count(names []string) (people int, known bool) {
	others := slices.Clone(names)
	for _, reviewer := range a.Reviewers {
		isNamed := func(name string) bool { return name == reviewer.Name || slices.Contains(reviewer.Groups, name) }
		if len(names) == 0 || slices.ContainsFunc(names, isNamed) {
			people++
		}
		others = slices.DeleteFunc(others, func(name string) bool { return name == reviewer.Name })
	}
	return people, a.OIDC == nil || len(names) > 0 && len(others) == 0
}
