package scaffold

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/redact"
)

// A secret is a part of a setting. Its label says what it is, and may be empty.
type secret struct {
	start, end int
	label      string
}

const authScheme = `(?i:(?:bearer|basic|token|bot) +)?`

var (
	// wholeValue matches a value, less the scheme of an Authorization header.
	wholeValue = regexp.MustCompile(`(?s)^` + authScheme + `(.*)$`)
	// leadingName matches the start of --token=…, TOKEN=… or Authorization: …, whose value is all the rest.
	leadingName = regexp.MustCompile(`^([\w.-]+)(?:=|: *)`)
	// innerName matches the same in a URL, a connection string, JSON or a script, and a flag in a script.
	innerName = regexp.MustCompile(`([\w.-]+)\\?["']? *[=:] *|(?:^|\s)(--[\w-]+) +`)
	// innerValue matches the value after it, which is in quotes or ends at a separator.
	innerValue = regexp.MustCompile(`^(?:"` + authScheme + `((?:[^"\\]|\\.)*)"|'` + authScheme + `([^']*)'|` +
		authScheme + `([^\s&;#"']+))`)
	urlPassword = regexp.MustCompile(`://[^\s/:@]*:([^\s/]*@[^\s?]*|[^\s/]+)@`)
	bearerToken = regexp.MustCompile(`(?i)\bbearer +([^\s"']+)`)

	urlWord    = regexp.MustCompile(`[\w+-]+=*`)
	plainWord  = regexp.MustCompile(`[\w+/\\.~@-]+=*`)
	filePath   = regexp.MustCompile(`^[/\\.~@]|\.[a-z]{1,4}$|\\`)
	randomRun  = regexp.MustCompile(`[A-Za-z0-9]{16,}`)
	uuid       = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
	notASecret = regexp.MustCompile(`(?i)^(\s*|true|false|none|null|\d{1,3}|\$\w+)$`)
)

// isWholeSecret reports whether a value that has a secret name can move to a variable as it is.
func isWholeSecret(value string) bool {
	return !notASecret.MatchString(value) && !reference.MatchString(value)
}

// findSecrets returns the secrets of a setting, in order and apart. label is the header, variable or
// flag whose value text is. A doubtful one counts: in a variable, a value works all the same.
func findSecrets(label, text string) (found []secret) {
	references := reference.FindAllStringIndex(text, -1)
	add := func(start, end int, label string) {
		overlaps := slices.ContainsFunc(found, func(s secret) bool { return s.start < end && start < s.end }) ||
			slices.ContainsFunc(references, func(r []int) bool { return r[0] < end && start < r[1] })
		if !overlaps && !notASecret.MatchString(text[start:end]) {
			found = append(found, secret{start, end, label})
		}
	}
	addRest := func(from int, label string) {
		if namesSecret(label) {
			add(from+wholeValue.FindStringSubmatchIndex(text[from:])[2], len(text), label)
		}
	}
	addRest(0, label)
	if m := leadingName.FindStringSubmatch(text); m != nil && !strings.Contains(text, ";") {
		addRest(len(m[0]), m[1])
	}
	for _, m := range urlPassword.FindAllStringSubmatchIndex(text, -1) {
		add(m[2], m[3], "password")
	}
	for _, m := range innerName.FindAllStringSubmatchIndex(text, -1) {
		nameStart, nameEnd := matchedGroup(m)
		value := innerValue.FindStringSubmatchIndex(text[m[1]:])
		isHost := strings.HasSuffix(text[:nameStart], "//") || strings.HasSuffix(text[:nameStart], "@")
		if name := text[nameStart:nameEnd]; value != nil && !isHost && namesSecret(name) {
			start, end := matchedGroup(value)
			if m[0] == 0 && !strings.Contains(text[m[1]+end:], "=") {
				addRest(m[1], name) // The semicolon is part of the value, as no other pair follows.
			}
			add(m[1]+start, m[1]+end, name)
		}
	}
	for _, m := range bearerToken.FindAllStringSubmatchIndex(text, -1) {
		add(m[2], m[3], "token")
	}
	words, inURL := plainWord, strings.Contains(text, "://")
	if inURL {
		words = urlWord
	}
	for _, m := range words.FindAllStringIndex(text, -1) {
		word := text[m[0]:m[1]]
		if looksLikeKey(word) && !strings.HasSuffix(text[:m[0]], "sha256:") || inURL && uuid.MatchString(word) {
			add(m[0], m[1], label)
		}
	}
	slices.SortFunc(found, func(a, b secret) int { return cmp.Compare(a.start, b.start) })
	return found
}

// matchedGroup returns the bounds of the one group, of several alternatives, that took part in a match.
func matchedGroup(match []int) (start, end int) {
	for i := 2; i < len(match); i += 2 {
		if match[i] >= 0 {
			return match[i], match[i+1]
		}
	}
	return 0, 0
}

func namesSecret(label string) bool {
	return redact.SecretName(label) && !strings.HasPrefix(label, "--no-") ||
		strings.EqualFold(label, "pwd") || strings.HasSuffix(strings.ToUpper(label), "_PWD")
}

// looksLikeKey reports whether a word has a known format of keys, or a long run of letters and digits.
func looksLikeKey(word string) bool {
	if redact.Kinds["secret"]("", word) != word {
		return true
	}
	mixed := func(run string) bool {
		return strings.ContainsAny(run, "0123456789") && strings.Trim(run, "0123456789") != ""
	}
	return !filePath.MatchString(word) && slices.ContainsFunc(randomRun.FindAllString(word, -1), mixed)
}
