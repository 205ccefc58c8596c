package redact

import (
	"slices"
	"strings"
)

var (
	// wellKnown are credentials that can be told by their form alone.
	wellKnown = pattern(strings.Join([]string{
		`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|$)`,
		`\beyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*`,
		`\b(?:[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat)_[\w+/=]{16,}`,
		`\b(?:hf|npm)_[A-Za-z0-9]{30,}`,
		`\b(?:xox[a-z]|glpat)-[\w-]{10,}`,
		`\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`,
		`\bSG\.[\w-]{16,}\.[\w-]{16,}`,
		`\bAIza[\w-]{35}`,
	}, "|"))
	// Every match of wellKnown has one of these.
	wellKnownClues = strings.Fields(`-----BEGIN eyJ k_live_ k_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ hf_ npm_
		xox glpat- AKIA ASIA AIza SG.`)
	// Branches and tickets begin with sk- too, and prose has words after "bearer".
	skKey       = pattern(`\bsk-[\w-]{16,}`)
	bearer      = pattern(`(?i)\bbearer +([\w.~+/=-]{16,})`)
	urlPassword = pattern(`://[^\s/:@]*:([^\s/]+)@`)

	// wordyName is a name made of words and numbers, such as 1042-fix-login.
	wordyName = pattern(`^(?:(?:[A-Z]?[a-z]{1,18}\d{0,2}|[A-Z]{1,5}\d{0,2}|v?\d{1,8})(?:[-_/.]+|$))+$`)
)

func secret(field, text string) string {
	if text != "" && holdsCredential(field, text) {
		return Mask
	}
	return mask(text, findSecrets(text))
}

func findSecrets(text string) []span {
	spans := findLabelled(text)
	// Looking for a fixed string is far quicker than matching a pattern, and most text has none.
	if slices.ContainsFunc(wellKnownClues, func(clue string) bool { return strings.Contains(text, clue) }) {
		spans = append(spans, find(wellKnown(), text, nil)...)
	}
	if strings.Contains(strings.ToLower(text), "bearer ") {
		spans = append(spans, find(bearer(), text, looksRandom)...)
	}
	if strings.Contains(text, "sk-") {
		spans = append(spans, find(skKey(), text, looksRandom)...)
	}
	isLiteral := func(password string) bool { return !placeholder().MatchString(password) }
	return append(spans, find(urlPassword(), text, isLiteral)...)
}

func looksRandom(text string) bool { return !wordyName().MatchString(text) }
