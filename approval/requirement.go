package approval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Reviewer is a person who decides requests.
type Reviewer struct {
	Name string `json:"name"`
	// Subject, if set, identifies the person for good, where the name might change.
	Subject string   `json:"subject,omitempty"`
	Groups  []string `json:"groups,omitempty"`
	// Issuer, if set, is the identity provider that vouches for the person.
	Issuer string `json:"issuer,omitempty"`
	// Nickname says that the person may have chosen Name, so that it is only shown, and meets no requirement.
	Nickname bool `json:"nickname,omitempty"`
	// Unverified says that the name is only a claim, as that of whoever holds a printed link. Such a
	// reviewer, like one with no name, meets no requirement that names or counts people.
	Unverified bool `json:"unverified,omitempty"`
}

// Is reports whether two reviewers may be the same person, and so count once.
func (r Reviewer) Is(other Reviewer) bool {
	switch {
	case r.Unverified != other.Unverified:
		return false
	case r.Subject != "" && other.Subject != "":
		return r.Subject == other.Subject
	}
	return r.Name == other.Name
}

// answersTo reports whether a requirement that has name among its reviewers means r.
func (r Reviewer) answersTo(name string) bool {
	if name == r.Name && !r.Nickname {
		return true
	}
	return name != "" && name == r.Subject || slices.Contains(r.Groups, name)
}

// A Reason is a rule that asked for approval.
type Reason struct {
	// Rule is its name, which in a manifest is its condition.
	Rule    string `json:"rule"`
	Message string `json:"message,omitempty"`
}

// A Requirement is the approvals that one rule asks for.
type Requirement struct {
	Reason
	// Reviewers are the people and groups whose approvals count. None means anybody's.
	Reviewers []string `json:"reviewers,omitempty"`
	// Quorum is how many distinct people must approve.
	Quorum int `json:"quorum"`
	// NoGrants says that no grant can meet the requirement.
	NoGrants bool `json:"no_grants,omitempty"`

	// ApprovedBy names those whose approvals count so far, and Met says that they are enough.
	ApprovedBy []string `json:"approved_by,omitempty"`
	Met        bool     `json:"met"`
}

// NeedsPeople reports whether the requirement names or counts people, so that only the inbox can meet it.
func (r Requirement) NeedsPeople() bool { return len(r.Reviewers) > 0 || r.Quorum > 1 }

// Accepts reports whether the reviewer's approval would count.
func (r Requirement) Accepts(reviewer Reviewer) bool {
	if !r.NeedsPeople() {
		return true
	}
	if reviewer.Unverified || reviewer.Name == "" {
		return false
	}
	return len(r.Reviewers) == 0 || slices.ContainsFunc(r.Reviewers, reviewer.answersTo)
}

// AcceptsGrant reports whether a grant from the reviewer could meet the requirement.
func (r Requirement) AcceptsGrant(granter Reviewer) bool {
	return !r.NoGrants && r.Quorum <= 1 && r.Accepts(granter)
}

// String says whose approval is needed, such as "2 people from finance or cfo".
func (r Requirement) String() string {
	who := strings.Join(r.Reviewers, " or ")
	switch {
	case r.Quorum > 1 && who != "":
		return fmt.Sprintf("%d people from %s", r.Quorum, who)
	case r.Quorum > 1:
		return fmt.Sprintf("%d named reviewers", r.Quorum)
	}
	return cmp.Or(who, "any reviewer")
}

// Outstanding words whose approvals are still needed, as in "1 more from finance, and legal". It leaves
// out a requirement that meeting another would meet too.
func Outstanding(requirements []Requirement) string {
	var words []string
	for _, r := range requirements {
		who := r.String()
		if len(r.ApprovedBy) > 0 {
			from := cmp.Or(strings.Join(r.Reviewers, " or "), "the named reviewers")
			who = fmt.Sprintf("%d more from %s", r.Quorum-len(r.ApprovedBy), from)
		}
		if !r.Met && !slices.ContainsFunc(requirements, r.followsFrom) && !slices.Contains(words, who) {
			words = append(words, who)
		}
	}
	return strings.Join(words, ", and ")
}

// followsFrom reports whether other is open, and asks for all that r does and more.
func (r Requirement) followsFrom(other Requirement) bool {
	sameWithMorePeople := slices.Equal(r.Reviewers, other.Reviewers) && r.Quorum < other.Quorum
	return !other.Met && (sameWithMorePeople || !r.NeedsPeople() && other.NeedsPeople())
}

// MayDecide reports whether the reviewer meets any of the request's requirements.
func (r Request) MayDecide(reviewer Reviewer) bool {
	return slices.ContainsFunc(r.Requirements, func(q Requirement) bool { return q.Accepts(reviewer) })
}

// MayGrant reports whether the reviewer could meet all of the request's requirements with a grant.
func (r Request) MayGrant(reviewer Reviewer) bool {
	return !slices.ContainsFunc(r.Requirements, func(q Requirement) bool { return !q.AcceptsGrant(reviewer) })
}

// A Vote is one reviewer's approval or denial.
type Vote struct {
	By       string    `json:"by"`
	Approved bool      `json:"approved"`
	Reason   string    `json:"reason,omitempty"`
	Time     time.Time `json:"time"`
	// Grant is the id of the grant that cast the vote, if one did.
	Grant string `json:"grant,omitempty"`
}

// A BudgetUse is what a call would take from a budget. The amounts are exact decimals.
type BudgetUse struct {
	// Name says what is summed.
	Name string `json:"name"`
	// Amount is the call's own. It is missing if it could not be worked out, or is negative.
	Amount json.Number `json:"amount,omitempty"`
	// Spent is what other calls have taken in the last PerSeconds.
	Spent      json.Number `json:"spent"`
	Max        json.Number `json:"max"`
	PerSeconds float64     `json:"per_seconds"`
	// Over says that the call would pass Max.
	Over bool `json:"over"`
}
