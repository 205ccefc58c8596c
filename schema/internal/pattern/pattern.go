// Package pattern matches the regular expressions of schemas, and knows which of
// them can be shown to OpenAI and to CAMEL.
package pattern

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
)

const matchTimeout = 250 * time.Millisecond

// ErrTimeout reports that a match was given up, so that its answer is unknown.
var ErrTimeout = errors.New("the pattern took too long to match")

// Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	Source       string
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp
}

// Compile uses RE2, which runs in linear time, and otherwise (lookaround, back
// references) an ECMA-262 engine under a time limit.
func Compile(source string) (*Pattern, error) {
	if linear, err := regexp.Compile(toRE2(source)); err == nil {
		return &Pattern{Source: source, linear: linear}, nil
	}
	backtracking, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		// Servers written in Python declare patterns with its (?P<name>…) groups.
		var second error
		if backtracking, second = regexp2.Compile(source, regexp2.RE2); second != nil {
			return nil, err
		}
	}
	backtracking.MatchTimeout = matchTimeout
	return &Pattern{Source: source, backtracking: backtracking}, nil
}

// Backtracks reports whether a match can take more than linear time.
func (p *Pattern) Backtracks() bool { return p.linear == nil }

// Match reports whether the pattern occurs in s. The only error is ErrTimeout.
func (p *Pattern) Match(s string) (bool, error) {
	if p.linear != nil {
		return p.linear.MatchString(s), nil
	}
	matched, err := p.backtracking.MatchString(s)
	if err != nil {
		return false, ErrTimeout // The engine's own error quotes s.
	}
	return matched, nil
}

// token splits an expression into escapes, class openers, counted repeats and characters.
var token = regexp.MustCompile(`(?s)\\u[[:xdigit:]]{4}|\\x[[:xdigit:]]{2}|\\[upP]\{[^}]*\}|\\.|\[\^?|\{\d*,?\d*\}|.`)

// spaces is what \s means in ECMA-262; in RE2 it is ASCII only.
const spaces = `\t-\r\p{Zs}\x{2028}\x{2029}\x{FEFF}`

var propertyPrefixes = strings.NewReplacer("Script=", "", "sc=", "", "General_Category=", "", "gc=", "")

// toRE2 respells the parts of ECMA-262 that RE2 writes differently.
func toRE2(source string) string {
	var out strings.Builder
	inClass := false
	for _, t := range token.FindAllString(source, -1) {
		switch {
		case t[0] == '[':
			inClass = true
		case t == "]":
			inClass = false
		case strings.HasPrefix(t, `\u`) && len(t) > 2:
			t = `\x{` + strings.Trim(t[2:], "{}") + "}"
		case strings.HasPrefix(t, `\p{`), strings.HasPrefix(t, `\P{`):
			t = propertyPrefixes.Replace(t)
		case t == `\s` && inClass:
			t = `\s` + spaces + `\s` // Class escapes at the ends keep a neighbouring dash literal.
		case t == `\s`:
			t = "[" + spaces + "]"
		case t == `\S` && !inClass:
			t = "[^" + spaces + "]"
		}
		out.WriteString(t)
	}
	return out.String()
}
