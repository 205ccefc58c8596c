// Package manifest reads tools.yaml into checked declarations.
package manifest

import (
	_ "embed"
	"errors"
)

// Starter is a working, commented manifest to begin from.
//
//go:embed starter.yaml
var Starter string

// A Manifest is what a manifest file declares.
type Manifest struct {
	Path, Name string
	Verbatim   bool
	Approval   Approval
	Auth       Auth
	Secrets    []string
}

// Approval configures the approval port.
type Approval struct {
	Inbox  bool
	Notify Notify
}

// Notify says where the inbox announces requests. An empty URL means nowhere.
type Notify struct {
	Webhook Webhook
	Slack   string
}

// A Webhook is an address for signed POSTs.
type Webhook struct{ URL, Secret string }

// Auth says who may use the HTTP server.
type Auth struct {
	Agents    []Agent
	Reviewers []Reviewer
	OIDC      *OIDC
}

// An Agent is a caller with a static token.
type Agent struct {
	Name, Token string
	Tools       []string
}

// A Reviewer decides requests, with a static token.
type Reviewer struct{ Name, Token string }

// OIDC accepts the tokens of an identity provider.
type OIDC struct {
	Issuer, Audience, RolesClaim, AgentRole, ReviewerRole string
	Tools                                                 []string
}

// A Variable is an environment variable that a manifest refers to.
type Variable struct {
	Name     string
	Optional bool
}

// Load reads a manifest.
func Load(path string) (*Manifest, error) { return nil, errors.ErrUnsupported }

// Variables lists the variables of a manifest.
func Variables(path string) ([]Variable, error) { return nil, errors.ErrUnsupported }
