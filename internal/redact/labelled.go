package redact

import (
	"strings"
)

var (
	// A label is a name, perhaps with a type, and what assigns to it.
	label       = pattern(`([\w.-]+)\\?["']?(?:: (?:str|string|String))?([ \t]*(?::=|=>|[:=])[ \t]*)`)
	quotedValue = pattern(`^(?:"(?:[^"\\\n]|\\.)+|'[^'\n]+|\\"[^"\\\n]+)`)
	bareValue   = pattern(`^(?i:(?:bearer|basic|token) +)?[^\s"'\\&,;{}\[\]]+`)

	plainWord = pattern(`^\pL\p{Ll}*[.!?]?$`)
	// moreWords is the rest of a sentence, and not the next label.
	moreWords = pattern(`^(?:'\pL+)?,? +[\pL\pN]+(?:$|[\s.,!?'])`)
)

// lookAhead is how much of a value decides whether it is a secret. It keeps the search linear.
const lookAhead = 128

// An assignment is text such as password=… or "api_key": "…".
type assignment struct {
	before, name, operator string
	// rest begins with the value.
	rest string
}

// findLabelled finds the values that a name marks as secret.
func findLabelled(text string) []span {
	if !strings.ContainsAny(text, ":=") {
		return nil
	}
	var spans []span
	covered := 0
	for _, m := range label().FindAllStringSubmatchIndex(text, -1) {
		name := text[m[2]:m[3]]
		if m[0] < covered || gradeOf(name) == ordinary {
			continue
		}
		a := assignment{
			before: text[:m[0]], name: name, operator: text[m[4]:m[5]],
			rest: text[m[1]:min(len(text), m[1]+lookAhead)],
		}
		if !a.holdsSecret() {
			continue
		}
		start, end := locateValue(text[m[1]:])
		covered = m[1] + end
		spans = append(spans, span{label: m[0], start: m[1] + start, end: covered})
	}
	return spans
}

// locateValue returns the bounds of the value that text begins with, without its quotes. start is 0 if it has none.
func locateValue(text string) (start, end int) {
	if quoted := quotedValue().FindString(text); quoted != "" {
		return strings.IndexAny(quoted, `"'`) + 1, len(quoted)
	}
	return 0, len(bareValue().FindString(text))
}

func (a assignment) holdsSecret() bool {
	start, end := locateValue(a.rest)
	value, after := a.rest[start:end], a.rest[end:]
	switch {
	case value == "", placeholder().MatchString(a.rest[start:]), !holdsCredential(a.name, value):
		return false
	case a.namesParserToken(value):
		return false
	case start > 0:
		return true
	}
	return !a.isCode(value, after) && !a.isProse(value, after)
}

// namesParserToken recognises messages such as "Unexpected token: '}'".
func (a assignment) namesParserToken(value string) bool {
	before := strings.TrimSuffix(a.before, " ")
	followsWord := before != a.before && before != "" && isLetter(before[len(before)-1])
	isShort := len(value) < 4 || plainWord().MatchString(value)
	return a.name == "token" && a.operator == ": " && followsWord && isShort
}

func isLetter(b byte) bool { return ('a' <= b && b <= 'z') || ('A' <= b && b <= 'Z') }

// isProse recognises a sentence that goes on after a colon.
func (a assignment) isProse(value, after string) bool {
	return strings.HasPrefix(a.operator, ": ") && plainWord().MatchString(value) && moreWords().MatchString(after)
}
