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

func (p *Parser) auth(n *Node) (a Auth) {
	agents, reviewers, token := Names{}, Names{}, p.tokens()
	p.Object(n, "`auth`", Keys{
		"agents": Into(&a.Agents, Each(p, "`agents`", func(n *Node) Agent {
			agent := Agent{Tools: []string{"*"}, Node: n}
			p.Object(n, "an agent", Keys{
				"name":  func(n *Node) { agent.Name = agents.Declare(p, n, "the agent") },
				"token": Into(&agent.Token, token),
				"tools": Into(&agent.Tools, p.Selection),
			}, "name", "token")
			return agent
		})),
		"reviewers": Into(&a.Reviewers, Each(p, "`reviewers`", func(n *Node) (reviewer Reviewer) {
			p.Object(n, "a reviewer", Keys{
				"name":  func(n *Node) { reviewer.Name = reviewers.Declare(p, n, "the reviewer") },
				"token": Into(&reviewer.Token, token),
			}, "name", "token")
			return reviewer
		})),
		"oidc": Into(&a.OIDC, p.oidc),
	})
	return a
}

// tokens returns a reader that refuses a token it has seen.
func (p *Parser) tokens() func(*Node) string {
	seen := map[string]*Node{}
	return func(n *Node) string {
		// A header's value arrives without the space around it.
		token := strings.TrimSpace(p.credential(n))
		if first := seen[token]; first != nil {
			p.Errorf(n, "this token is also used on line %d; a token names one agent or reviewer", first.line)
		} else {
			seen[token] = n
		}
		return token
	}
}

func (p *Parser) oidc(n *Node) *OIDC {
	o := &OIDC{RolesClaim: "roles", AgentRole: "agent", ReviewerRole: "reviewer", Tools: []string{"*"}, Node: n}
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
