package glob

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"
)

// maxPattern is several times the longest name of a tool, and far below what any database refuses.
const maxPattern = 512

// ErrBadPattern says what [Regexp] accepts.
var ErrBadPattern = errors.New("a tool's name or a pattern, such as send_*, get_? or [a-f]*")

// token is a set of the characters that names have, or else one character.
var token = regexp.MustCompile(`(?s)\[\^?(?:[\w.](?:-[\w.])?)+-?\]|.`)

// Regexp translates a pattern for a database. It accepts only what Go, PostgreSQL and SQLite's GLOB then
// all read alike: *, ? and sets such as [a-f] or [^0-9].
func Regexp(pattern string) (string, error) {
	if len(pattern) > maxPattern || !utf8.ValidString(pattern) {
		return "", ErrBadPattern
	}
	var expression strings.Builder
	expression.WriteString("(?s)^")
	for _, part := range token.FindAllString(pattern, -1) {
		switch {
		case part == "[":
			return "", ErrBadPattern
		case part == "*":
			part = ".*"
		case part == "?":
			part = "."
		case part[0] != '[':
			part = regexp.QuoteMeta(part)
		}
		expression.WriteString(part)
	}
	expression.WriteString("$")
	if _, err := regexp.Compile(expression.String()); err != nil { // A range runs backwards.
		return "", ErrBadPattern
	}
	return expression.String(), nil
}
