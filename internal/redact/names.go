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
	// likely names, such as password_for_bob, also mark a value that looks like a password.
	likely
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
	// A name that ends in one of these, or in one of aboutWords, describes a secret.
	describingWords = strings.Fields(`at in on date time timeout expiry expires expiration age lifetime days hours
		minutes seconds ms length len size min max policy usage budget cost rate status state enabled disabled required
		provider backend algorithm alg format prefix suffix header field label hint version scope scopes issuer audience
		arn ref ids names`)
	// These end the name of one of several secrets of a kind.
	stageWords = strings.Fields(`prod production live stage staging dev development test qa uat sandbox local
		primary secondary backup`)
	// After one of these, a secret word is meant as one, whatever follows it.
	ownerWords = strings.Fields("db database admin root smtp client api")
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

// gradeOf is stricter than [SecretName], because data has far more names than settings do: what follows a secret
// word may weaken it, as in secret_santa, or cancel it, as in password_changed_at.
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
	last := words[len(words)-1]
	isDescription := slices.Contains(aboutWords, last) || slices.Contains(describingWords, last)
	if isDescription || (len(words) == 1 && slices.Contains(secretWords, last)) {
		return ordinary
	}
	isVariable := name == strings.ToUpper(name)
	highest, previous := ordinary, ""
	for i, word := range words {
		g := gradeOfWord(word, previous)
		isWeakened := i < len(words)-1 && !slices.Contains(stageWords, last) && !slices.Contains(ownerWords, previous)
		switch {
		case g != ordinary && isVariable:
			return certain
		case g == certain && isWeakened:
			g = likely
		}
		highest, previous = max(highest, g), word
	}
	return highest
}

// gradeOfWord grades one word of a name. previous is the word before it, or "".
func gradeOfWord(word, previous string) grade {
	isHarmless := slices.Contains(harmlessWords, previous) || slices.Contains(tokenKinds, previous)
	if (word == "key" || word == "token") && isHarmless {
		return ordinary
	}
	if sureAfter, isDoubtful := qualifiers[word]; isDoubtful {
		standsAlone := previous == "" && !slices.Contains(secretWords, word)
		if standsAlone || slices.Contains(sureAfter, previous) {
			return certain
		}
		return doubtful
	}
	if slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(word, ending) }) {
		return certain
	}
	return ordinary
}

var (
	keyLike = pattern(`^[\w+/=%!#$^*~@-]{16,}$`)
	// dottedKey ends in a part too long for a file's extension.
	dottedKey = pattern(`^(?:[\w-]+\.)+[\w+/=-]{8,}$`)
	typeName  = pattern(`^(?:[A-Z][a-z]{2,})+[A-Z]?$`)
	// A measure is a number, a date or a time, perhaps with a unit.
	measure = pattern(`^[\d.,:/+TZ-]+[a-z%]{0,7}$`)
)

// holdsCredential reports whether value, under the given name in a tool's output, is a credential.
func holdsCredential(name, value string) bool {
	switch gradeOf(name) {
	case certain:
		return true
	case likely:
		return looksLikeKey(value) || looksLikePassword(value)
	case doubtful:
		return looksLikeKey(value)
	}
	return false
}

func looksLikeKey(value string) bool {
	isDotted := len(value) >= 16 && strings.ContainsFunc(value, unicode.IsDigit) && dottedKey().MatchString(value)
	return (isDotted || keyLike().MatchString(value)) && looksRandom(value) && !typeName().MatchString(value)
}

// looksLikePassword reports whether value is one word with a digit or a symbol in it, and no measure or address.
func looksLikePassword(value string) bool {
	if len(value) < 6 || strings.ContainsFunc(value, unicode.IsSpace) || strings.Contains(value, "://") {
		return false
	}
	return strings.ContainsAny(value, "0123456789!@#$%^&*+=~") && !measure().MatchString(value)
}
