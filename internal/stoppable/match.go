// Package stoppable matches regular expressions in a way that the caller can stop.
//
// Package regexp takes time in proportion to the text times the expression, which
// is minutes for [a-z]{1,1000}@ on a few megabytes, and it takes no context.
package stoppable

import (
	"io"
	"regexp"
	"strings"
)

// bytesBetweenChecks is how much text is matched before the caller is asked again.
const bytesBetweenChecks = 256

// Match reports whether re occurs in text. As it goes, it tells proceed how many
// more bytes it is about to read. Once proceed returns false the match ends, and
// its result means nothing.
func Match(re *regexp.Regexp, text string, proceed func(bytes int) bool) bool {
	if len(text) <= bytesBetweenChecks {
		return proceed(len(text)) && re.MatchString(text)
	}
	return re.MatchReader(&reader{text: strings.NewReader(text), proceed: proceed})
}

// reader ends early when it may not proceed.
type reader struct {
	text    *strings.Reader
	proceed func(bytes int) bool
	allowed int // bytes that may be read before asking again
}

func (r *reader) ReadRune() (character rune, size int, err error) {
	if r.allowed <= 0 {
		if !r.proceed(bytesBetweenChecks) {
			return 0, 0, io.EOF
		}
		r.allowed = bytesBetweenChecks
	}
	character, size, err = r.text.ReadRune()
	r.allowed -= size
	return character, size, err
}
