package oidc

import (
	"strings"
	"unicode"
)

// maxNameBytes has room for any email address.
const maxNameBytes = 256

// reviewerName returns "" if the claims have no name that can be believed and shown.
func (o Options) reviewerName(claims map[string]any) (name string, nickname bool) {
	if o.NameClaim == "" {
		return "", false
	}
	name, _ = claim(claims, o.NameClaim).(string)
	name = strings.TrimSpace(name)
	isEmail := o.NameClaim == "email"
	switch {
	case name == "" || len(name) > maxNameBytes || strings.ContainsFunc(name, isUnprintable):
		return "", false
	case strings.HasPrefix(name, NamePrefix): // It would read as somebody else's subject.
		return "", false
	case isEmail && !believesEmail(claims):
		return "", false
	}
	return name, !isEmail || !strings.Contains(name, "@")
}

func isUnprintable(r rune) bool { return !unicode.IsGraphic(r) }

// believesEmail allows for providers that leave email_verified out, and those that send it as a string.
func believesEmail(claims map[string]any) bool {
	verified, isGiven := claims["email_verified"]
	return !isGiven || verified == true || verified == "true"
}

// groups does not split a string as roles are split, since a group's name may have spaces in it.
func groups(value any) []string {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	var names []string
	for _, item := range items {
		name, _ := item.(string)
		if name != "" && !strings.HasPrefix(name, NamePrefix) {
			names = append(names, name)
		}
	}
	return names
}
