package manifest_test

import (
	"slices"
	"testing"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
)

func TestFindReviewer(t *testing.T) {
	const issuer = "https://login.test"
	static := manifest.Auth{Reviewers: []manifest.Reviewer{{Name: "cfo", Groups: []string{"board"}}}}
	both := manifest.Auth{Reviewers: static.Reviewers, OIDC: &manifest.OIDC{Issuer: issuer}}
	elsewhere := manifest.Auth{OIDC: &manifest.OIDC{Issuer: "https://other.test"}}
	cfo := approval.Reviewer{Name: "cfo", Subject: "cfo", Groups: []string{"finance"}}
	ana := approval.Reviewer{Name: "cfo", Subject: "oidc:7", Issuer: issuer, Groups: []string{"cfo", "finance"}}
	link := approval.Reviewer{Name: manifest.LinkHolder, Unverified: true}
	for name, c := range map[string]struct {
		auth   manifest.Auth
		who    approval.Reviewer
		known  bool
		groups []string
	}{
		"in other groups":           {static, cfo, true, []string{"board"}},
		"taken out":                 {elsewhere, cfo, false, nil},
		"from the provider":         {both, ana, true, []string{"finance"}},
		"the provider is gone":      {static, ana, false, nil},
		"the provider is another":   {elsewhere, ana, false, nil},
		"the link still works":      {manifest.Auth{}, link, true, nil},
		"the link has ended":        {static, link, false, nil},
		"a claim gains no groups":   {static, approval.Reviewer{Name: "cfo", Unverified: true}, true, nil},
		"the store itself, no auth": {manifest.Auth{}, approval.Reviewer{Name: "root", Unverified: true}, true, nil},
	} {
		now, known := c.auth.FindReviewer(c.who)
		if known != c.known || known && !slices.Equal(now.Groups, c.groups) {
			t.Errorf("%s: got %+v, %t; want the groups %v, %t", name, now, known, c.groups, c.known)
		}
	}
}
