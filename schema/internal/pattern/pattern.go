// Package pattern matches the regular expressions of schemas, and knows which of
// them can be shown to OpenAI and to CAMEL.
package pattern

import (
	"errors"
	"regexp"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/dlclark/regexp2/syntax"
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
	unified := rewrite(source, unify)
	if linear, err := regexp.Compile(rewrite(unified, toRE2)); err == nil {
		return &Pattern{Source: source, linear: linear}, nil
	}
	backtracking, err := regexp2.Compile(unified, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, quoting(err, source)
	}
	backtracking.MatchTimeout = matchTimeout
	return &Pattern{Source: source, backtracking: backtracking}, nil
}

// quoting makes the engine's error quote the pattern as it was written.
func quoting(err error, source string) error {
	if mistake := new(syntax.Error); errors.As(err, &mistake) {
		mistake.Expr = source
	}
	return err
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
