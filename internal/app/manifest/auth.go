package manifest

import (
	"crypto/rand"
	"strconv"
	"strings"
)

// Auth says who may use the HTTP server.
type Auth struct {
	Agents    []Agent
	Reviewers []Reviewer
	OIDC      *OIDC
}

// An Agent is a caller with static tokens.
type Agent struct {
	Name string
	// Tokens all stand for the agent, so that one can replace another without a gap.
	Tokens []string
	// Tools are the patterns of the tools that it may list and call. The default is "*".
	Tools []string
	Node  *Node
}

// A Reviewer decides requests, with static tokens.
type Reviewer struct {
	Name   string
	Tokens []string
	// Groups are further names by which a rule can ask for this reviewer.
	Groups []string
}

// OIDC accepts the tokens of an identity provider.
type OIDC struct {
	Issuer, Audience string
	// RolesClaim is the claim that holds AgentRole or ReviewerRole.
	RolesClaim, AgentRole, ReviewerRole string
	// GroupsClaim is the claim that holds a reviewer's groups. The default is "groups".
	GroupsClaim string
	// NameClaim, if set, is the claim under whose value a reviewer's decisions are recorded.
	NameClaim string
	// Scopes are those that a client is told to ask the provider for.
	Scopes []string
	// Tools are as for an [Agent].
	Tools []string
	// SignIn is nil unless the review page is a client of the provider.
	SignIn *SignIn
	Node   *Node
}

// SignIn describes the review page as a client of the identity provider.
type SignIn struct {
	ClientID, ClientSecret string
	Scopes                 []string
	Parameters             map[string]string
}

func (p *Parser) auth(n *Node) (a Auth) {
	agents, reviewers, tokens := Names{}, Names{}, &tokenReader{p: p, seen: map[string]*Node{}}
	var groups []*Node
	p.Object(n, "`auth`", Keys{
		"agents": Into(&a.Agents, Each(p, "`agents`", func(n *Node) Agent {
			agent := Agent{Tools: []string{"*"}, Node: n}
			p.Object(n, "an agent", Keys{
				"name":   func(n *Node) { agent.Name = agents.Declare(p, n, "the agent") },
				"token":  Into(&agent.Tokens, tokens.one),
				"tokens": Into(&agent.Tokens, tokens.many),
				"tools":  Into(&agent.Tools, p.Selection),
			}, "name")
			tokens.require(n, "an agent", agent.Tokens)
			return agent
		})),
		"reviewers": Into(&a.Reviewers, Each(p, "`reviewers`", func(n *Node) (reviewer Reviewer) {
			p.Object(n, "a reviewer", Keys{
				"name":   func(n *Node) { reviewer.Name = reviewers.Declare(p, n, "the reviewer") },
				"token":  Into(&reviewer.Tokens, tokens.one),
				"tokens": Into(&reviewer.Tokens, tokens.many),
				"groups": func(n *Node) {
					reviewer.Groups = p.Words(n)
					for i := range reviewer.Groups {
						groups = append(groups, n.At(strconv.Itoa(i)))
					}
				},
			}, "name")
			tokens.require(n, "a reviewer", reviewer.Tokens)
			return reviewer
		})),
		"oidc": Into(&a.OIDC, p.oidc),
	})
	p.checkGroups(groups, reviewers)
	return a
}

// checkGroups refuses a group that a rule could not tell from a person.
func (p *Parser) checkGroups(groups []*Node, reviewers Names) {
	for _, group := range groups {
		if reviewer := reviewers[group.text]; reviewer != nil {
			p.Errorf(group, "the group %q has the name of the reviewer on line %d; "+
				"rename one, so that a rule can tell them apart", group.text, reviewer.line)
		}
		if strings.HasPrefix(group.text, "oidc:") {
			p.Errorf(group, `rename the group %q: names that start with "oidc:" are kept for `+
				"an identity provider's subjects", group.text)
		}
	}
}

// A tokenReader refuses a token that it has seen.
type tokenReader struct {
	p    *Parser
	seen map[string]*Node
}

func (r *tokenReader) read(n *Node) string {
	if variable := reference.FindStringSubmatch(n.text); r.p.withoutTokens && variable != nil {
		if value, _ := lookup(variable[1]); len(value) >= 4 { // One that is at hand is still masked.
			r.p.secrets[value] = true
		}
		return rand.Text()
	}
	// A header's value arrives without the space around it.
	token := strings.TrimSpace(r.p.credential(n))
	if first := r.seen[token]; first != nil {
		r.p.Errorf(n, "this token is also used on line %d; a token names one agent or reviewer", first.line)
	} else {
		r.seen[token] = n
	}
	return token
}

func (r *tokenReader) one(n *Node) []string {
	if n.kind == list {
		r.p.Errorf(n, "`token` is one token; write `tokens` for a list")
		return r.many(n)
	}
	return []string{r.read(n)}
}

func (r *tokenReader) many(n *Node) []string {
	if n.kind != list {
		return []string{r.read(n)}
	}
	return Each(r.p, "`tokens`", r.read)(n)
}

// require checks that the agent or reviewer at n has tokens, under one of the two keys.
func (r *tokenReader) require(n *Node, what string, tokens []string) {
	switch {
	case n.kind != mapping: // That has been reported.
	case n.Get("token") != nil && n.Get("tokens") != nil:
		r.p.at(n.line, "%s has both `token` and `tokens`; put them all in `tokens`", what)
	case len(tokens) == 0:
		r.p.at(n.line, "%s needs `token`, or at least one in `tokens`", what)
	}
}

func (p *Parser) oidc(n *Node) *OIDC {
	o := &OIDC{
		RolesClaim: "roles", AgentRole: "agent", ReviewerRole: "reviewer", GroupsClaim: "groups",
		Tools: []string{"*"}, Node: n,
	}
	p.Object(n, "`oidc`", Keys{
		"issuer": func(n *Node) { o.Issuer = p.WebURL(n, InURL).Value },
		"audience": func(n *Node) {
			if o.Audience = p.Setting(n, InURL).Value; o.Audience == "" || n.kind == null {
				p.Errorf(n, "the audience cannot be empty, or tokens meant for other services would be accepted")
			}
		},
		"roles_claim":   Into(&o.RolesClaim, p.Word),
		"agent_role":    Into(&o.AgentRole, p.Word),
		"reviewer_role": Into(&o.ReviewerRole, p.Word),
		"groups_claim":  Into(&o.GroupsClaim, p.Word),
		"name_claim":    Into(&o.NameClaim, p.Word),
		"sign_in":       Into(&o.SignIn, p.signIn),
		"scopes":        Into(&o.Scopes, p.Words),
		"tools":         Into(&o.Tools, p.Selection),
	}, "issuer", "audience")
	// A role in any other claim is no scope, and a provider refuses a scope that it does not know.
	if o.Scopes == nil && (o.RolesClaim == "scope" || o.RolesClaim == "scp") {
		o.Scopes = []string{o.AgentRole}
	}
	if o.AgentRole == o.ReviewerRole {
		p.Errorf(n, "agent_role and reviewer_role must differ, or every agent could approve calls")
	}
	return o
}

func (p *Parser) signIn(n *Node) *SignIn {
	s := &SignIn{Scopes: []string{"openid", "profile", "email"}}
	secret := &tokenReader{p: p, seen: map[string]*Node{}}
	p.Object(n, "`sign_in`", Keys{
		"client_id":     func(n *Node) { s.ClientID = p.Setting(n, InURL).Value },
		"client_secret": Into(&s.ClientSecret, secret.read),
		"scopes":        Into(&s.Scopes, p.Words),
		"parameters":    func(n *Node) { s.Parameters, _ = p.Settings(n, "`parameters`", InURL) },
	}, "client_id")
	return s
}
