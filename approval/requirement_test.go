package approval_test

import (
	"testing"

	"github.com/mcptools/mcp-tools/approval"
)

func TestWhomARequirementAccepts(t *testing.T) {
	named := func(names ...string) approval.Requirement { return approval.Requirement{Reviewers: names, Quorum: 1} }
	ana := approval.Reviewer{Name: "ana", Subject: "7", Groups: []string{"finance"}}
	for name, c := range map[string]struct {
		requirement approval.Requirement
		reviewer    approval.Reviewer
		accepts     bool
	}{
		"by name":                 {named("ana"), ana, true},
		"by subject":              {named("7"), ana, true},
		"by group":                {named("legal", "finance"), ana, true},
		"another group":           {named("legal"), ana, false},
		"a claimed name":          {named("ana"), approval.Reviewer{Name: "ana", Unverified: true}, false},
		"a claim, where any does": {named(), approval.Reviewer{Unverified: true}, true},
		"no name, in a quorum":    {approval.Requirement{Quorum: 2}, approval.Reviewer{}, false},
		"an empty name is nobody": {named(""), approval.Reviewer{Name: "desk"}, false},
	} {
		if got := c.requirement.Accepts(c.reviewer); got != c.accepts {
			t.Errorf("%s: Accepts = %t, want %t", name, got, c.accepts)
		}
	}
}
