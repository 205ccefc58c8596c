package redact

import (
	"slices"
	"strings"
	"unicode"
)

var (
	secretEndings = []string{"secret", "token", "password", "passwd", "passphrase", "credential", "credentials", "apikey", "authorization", "cookie"}
	// These are too short to be recognised at the end of a longer word.
	secretWords = []string{"key", "pass", "auth", "pat", "sig", "signature"}
	// A name that ends in one of these tells about a secret, and does not hold it.
	aboutWords = []string{
		"url", "uri", "endpoint", "host", "server", "domain", "port", "file", "path", "dir", "sock",
		"user", "username", "name", "id", "type", "mode", "method", "count", "limit", "ttl",
	}
	// These keys and tokens open nothing.
	harmlessWords = []string{"public", "primary", "foreign", "sort", "partition", "cache", "idempotency", "project", "issue", "page", "next"}
)

// SecretName reports whether name, that of a variable, a header or a field,
// says that its value is a credential: API_KEY and dbPassword do; TOKEN_URL
// and max_tokens do not.
func SecretName(name string) bool {
	words := split(name)
	if len(words) == 0 || slices.Contains(aboutWords, words[len(words)-1]) {
		return false
	}
	for i, word := range words {
		if (word == "key" || word == "token") && i > 0 && slices.Contains(harmlessWords, words[i-1]) {
			continue
		}
		endsWord := func(ending string) bool { return strings.HasSuffix(word, ending) }
		if slices.Contains(secretWords, word) || slices.ContainsFunc(secretEndings, endsWord) {
			return true
		}
	}
	return false
}

// split returns the words of a snake_case, kebab-case or camelCase name.
func split(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

var (
	// wellKnown are credentials that can be told by their form alone.
	wellKnown = pattern(strings.Join([]string{
		`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|$)`,
		`\beyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*`,
		`\bsk-[\w-]{16,}`,
		`\b(?:[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat)_[\w+/=]{16,}`,
		`\b(?:hf|npm)_[A-Za-z0-9]{30,}`,
		`\b(?:xox[a-z]|glpat)-[\w-]{10,}`,
		`\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`,
		`\bAIza[\w-]{35}`,
	}, "|"))
	bearer      = pattern(`(?i)(\bbearer +)[\w.~+/=-]{16,}`)
	urlPassword = pattern(`(://[^\s/:@]*:)[^\s/]+@`)
	label       = pattern(`([\w.-]+)\\?["']?[ \t]*[:=][ \t]*`)
	labelled    = pattern(`^(?:"(?:[^"\\\n]|\\.)+|'[^'\n]+|(?:\\")?(?i:(?:bearer|basic|token) +)?[^\s"'\\&,;{}\[\]]+)`)
)

func secret(field, text string) string {
	if holdsCredential(field) && text != "" {
		return Mask
	}
	text = wellKnown().ReplaceAllLiteralString(text, Mask)
	text = urlPassword().ReplaceAllString(text, "${1}"+Mask+"@")
	return bearer().ReplaceAllString(maskLabelled(text), "${1}"+Mask)
}

// holdsCredential is [SecretName] for data, where a bare "key" or "pass" is
// seldom one.
func holdsCredential(name string) bool {
	return SecretName(name) && !slices.Contains(secretWords, strings.ToLower(name))
}

// maskLabelled masks the value in text such as password=… or "api_key": "…".
func maskLabelled(text string) string {
	var out strings.Builder
	copied := 0
	for _, m := range label().FindAllStringSubmatchIndex(text, -1) {
		if m[0] < copied || !holdsCredential(text[m[2]:m[3]]) {
			continue
		}
		if value := labelled().FindString(text[m[1]:]); value != "" {
			quote := len(value) - len(strings.TrimLeft(value, `\"'`))
			out.WriteString(text[copied:m[1]+quote] + Mask)
			copied = m[1] + len(value)
		}
	}
	return out.String() + text[copied:]
}
