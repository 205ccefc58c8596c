package redact

import (
	"slices"
	"strings"
	"unicode"
)

var (
	secretEndings = []string{
		"secret", "token", "password", "passwd", "passphrase", "credential", "credentials",
		"apikey", "authorization", "cookie",
	}
	// These are too short to be recognised at the end of a longer word.
	secretWords = []string{"key", "pass", "auth", "pat", "sig", "signature"}
	// A name that ends in one of these tells about a secret, and does not hold it.
	aboutWords = []string{
		"url", "uri", "endpoint", "host", "server", "domain", "port", "file", "path", "dir", "sock",
		"user", "username", "name", "id", "type", "mode", "method", "count", "limit", "ttl",
	}
	// These keys and tokens open nothing.
	harmlessWords = []string{
		"public", "primary", "foreign", "sort", "partition", "cache", "idempotency", "project", "issue", "page", "next",
	}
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

// A grade says how surely a name in a tool's output marks its value as a credential.
type grade int

const (
	ordinary grade = iota
	// doubtful names, such as object_key, mark only a value that looks like a key.
	doubtful
	certain
)

// longestName is more than the name of any credential has.
const longestName = 128

var (
	// These may follow the secret word, as in password_hash.
	formWords = strings.Fields(`value string hash digest base b hex pem plain plaintext raw
		confirm confirmation old new`)
	// These begin the name of a flag.
	flagWords = strings.Fields("has is use uses require requires needs show allow")
	// These come before the tokens of a language model or a list.
	tokenKinds = strings.Fields("eos bos pad unk sep cls mask stop continuation pagination")
	// qualifiers are the words that make a doubtful word certain by coming before it.
	qualifiers = map[string][]string{
		"key": strings.Fields(`api access secret private signing encryption master license
			ssh auth account app`),
		"pass":          strings.Fields("db database user admin root smtp mail ftp proxy"),
		"auth":          strings.Fields("basic proxy"),
		"cookie":        strings.Fields("set session auth http"),
		"authorization": strings.Fields("proxy http x"),
		"pat":           nil,
		"sig":           nil,
		"signature":     nil,
	}
)

// gradeOf is stricter than [SecretName], because data has far more names than settings do: only a name's last word
// says what its value is.
func gradeOf(name string) grade {
	if len(name) > longestName {
		return ordinary
	}
	words := split(name)
	for len(words) > 1 && slices.Contains(formWords, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 || slices.Contains(flagWords, words[0]) {
		return ordinary
	}
	last, previous := words[len(words)-1], ""
	if len(words) > 1 {
		previous = words[len(words)-2]
	}
	isHarmless := slices.Contains(harmlessWords, previous) || slices.Contains(tokenKinds, previous)
	if (last == "key" || last == "token") && isHarmless {
		return ordinary
	}
	if previous == "" && slices.Contains(secretWords, last) {
		return ordinary
	}
	if sureAfter, isDoubtful := qualifiers[last]; isDoubtful {
		isVariable := name == strings.ToUpper(name)
		if previous == "" || isVariable || slices.Contains(sureAfter, previous) {
			return certain
		}
		return doubtful
	}
	if slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(last, ending) }) {
		return certain
	}
	return ordinary
}

var keyLike = pattern(`^[\w+/=%-]{16,}$`)

// holdsCredential reports whether value, under the given name in a tool's output, is a credential.
func holdsCredential(name, value string) bool {
	switch gradeOf(name) {
	case certain:
		return true
	case doubtful:
		return keyLike().MatchString(value) && looksRandom(value)
	}
	return false
}
