package manifest

import "strings"

// Auth says who may use the HTTP server.
type Auth struct {
	Agents    []Agent
	Reviewers []Reviewer
	OIDC      *OIDC
}

// An Agent is a caller with a static token.
type Agent struct {
	Name, Token string
	// Tools are the patterns of the tools that it may list and call. The default is "*".
	Tools []string
	Node  *Node
}

// A Reviewer decides requests, with a static token.
type Reviewer struct{ Name, Token string }

// OIDC accepts the tokens of an identity provider.
type OIDC struct {
	Issuer, Audience string
	// RolesClaim is the claim that holds AgentRole or ReviewerRole.
	RolesClaim, AgentRole, ReviewerRole string
	// Scopes are those that a client is told to ask the provider for.
	Scopes []string
	// Tools are as for an [Agent].
	Tools []string
	Node  *Node
}

func (p *parser) auth(n *Node) (a Auth) {
	agents, reviewers, token := roster{}, roster{}, p.tokens()
	p.object(n, "`auth`", keys{
		"agents": into(&a.Agents, each(p, "`agents`", func(n *Node) Agent {
			agent := Agent{Tools: []string{"*"}, Node: n}
			p.object(n, "an agent", keys{
				"name":  func(n *Node) { agent.Name = agents.enter(p, n, "the agent") },
				"token": into(&agent.Token, token),
				"tools": into(&agent.Tools, p.selection),
			}, "name", "token")
			return agent
		})),
		"reviewers": into(&a.Reviewers, each(p, "`reviewers`", func(n *Node) (reviewer Reviewer) {
			p.object(n, "a reviewer", keys{
				"name":  func(n *Node) { reviewer.Name = reviewers.enter(p, n, "the reviewer") },
				"token": into(&reviewer.Token, token),
			}, "name", "token")
			return reviewer
		})),
		"oidc": into(&a.OIDC, p.oidc),
	})
	return a
}

// tokens returns a reader that refuses a token it has seen.
func (p *parser) tokens() func(*Node) string {
	seen := map[string]*Node{}
	return func(n *Node) string {
		// A header's value arrives without the space around it.
		token := strings.TrimSpace(p.credential(n))
		if first := seen[token]; first != nil {
			p.errorf(n, "this token is also used on line %d; a token names one agent or reviewer", first.line)
		} else {
			seen[token] = n
		}
		return token
	}
}

func (p *parser) oidc(n *Node) *OIDC {
	o := &OIDC{RolesClaim: "roles", AgentRole: "agent", ReviewerRole: "reviewer", Tools: []string{"*"}, Node: n}
	p.object(n, "`oidc`", keys{
		"issuer": func(n *Node) { o.Issuer = p.webURL(n, inURL).value },
		"audience": func(n *Node) {
			if o.Audience = p.setting(n, inURL).value; o.Audience == "" || n.kind == null {
				p.errorf(n, "the audience cannot be empty, or tokens meant for other services would be accepted")
			}
		},
		"roles_claim":   into(&o.RolesClaim, p.word),
		"agent_role":    into(&o.AgentRole, p.word),
		"reviewer_role": into(&o.ReviewerRole, p.word),
		"scopes":        into(&o.Scopes, p.words),
		"tools":         into(&o.Tools, p.selection),
	}, "issuer", "audience")
	// A role in any other claim is no scope, and a provider refuses a scope that it does not know.
	if o.Scopes == nil && (o.RolesClaim == "scope" || o.RolesClaim == "scp") {
		o.Scopes = []string{o.AgentRole}
	}
	if o.AgentRole == o.ReviewerRole {
		p.errorf(n, "agent_role and reviewer_role must differ, or every agent could approve calls")
	}
	return o
}
