package manifest

import (
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/approval"
)

// LinkHolder is the reviewer who has a server's printed link. It is not "local", since
// nobody may decide their own request.
const LinkHolder = "link-holder"

// PrintsLink reports whether nobody could review without a printed link.
func (a Auth) PrintsLink() bool { return len(a.Reviewers) == 0 && a.OIDC == nil }

// FindReviewer returns somebody who has signed in as this manifest knows them, or false if it does not.
// A provider cannot be asked about a person, so its people have the groups that their token had.
func (a Auth) FindReviewer(who approval.Reviewer) (approval.Reviewer, bool) {
	switch {
	case who.Unverified:
		// Whoever decides with the store itself was never under `auth`.
		return who, who.Name != LinkHolder || a.PrintsLink()
	case who.Issuer != "":
		return a.apartFromStatic(who), a.OIDC != nil && a.OIDC.Issuer == who.Issuer
	}
	for _, reviewer := range a.Reviewers {
		if reviewer.Name == who.Name {
			who.Groups = reviewer.Groups
			return who, true
		}
	}
	return who, false
}

// apartFromStatic keeps a provider's person from passing for anybody whom the manifest
// names, by their name or by a group's. They do share the manifest's groups.
func (a Auth) apartFromStatic(who approval.Reviewer) approval.Reviewer {
	var reviewers []string
	taken := []string{LinkHolder}
	for _, agent := range a.Agents {
		taken = append(taken, agent.Name)
	}
	for _, reviewer := range a.Reviewers {
		reviewers = append(reviewers, reviewer.Name)
		taken = append(taken, reviewer.Name)
		taken = append(taken, reviewer.Groups...)
	}
	isReviewer := func(group string) bool { return slices.Contains(reviewers, group) }
	who.Groups = slices.DeleteFunc(slices.Clone(who.Groups), isReviewer)
	if slices.ContainsFunc(taken, func(name string) bool { return strings.EqualFold(name, who.Name) }) {
		who.Name, who.Nickname = who.Subject, false
	}
	return who
}
