// Package pattern matches the regular expressions of schemas, and knows which of
// them can be shown to OpenAI and to CAMEL.
package pattern

import (
	"errors"
	"regexp"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/dlclark/regexp2/syntax"

	"github.com/mcptools/mcp-tools/internal/stoppable"
)

const (
	matchTimeout = 250 * time.Millisecond
	// longText is the length past which a backtracking match may need megabytes of stack.
	longText = 64 << 10
)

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
	backtracking, err := compileBacktracking(unified)
	if mistake, ok := errors.AsType[*syntax.Error](err); ok {
		mistake.Expr = source // The error should quote the pattern as it was written.
	}
	if err != nil {
		return nil, err
	}
	return &Pattern{Source: source, backtracking: backtracking}, nil
}

func compileBacktracking(expression string) (*regexp2.Regexp, error) {
	compiled, err := regexp2.Compile(expression, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = matchTimeout
	return compiled, nil
}

// Backtracks reports whether a match can take more than linear time.
func (p *Pattern) Backtracks() bool { return p.linear == nil }

// Match reports whether the pattern occurs in s. The only error is ErrTimeout.
//
// It tells proceed how many bytes it is about to read. Once proceed returns false,
// the result means nothing. A backtracking match asks only before it starts, and
// then ends by its own time limit.
func (p *Pattern) Match(s string, proceed func(bytes int) bool) (bool, error) {
	if p.linear != nil {
		return stoppable.Match(p.linear, s, proceed), nil
	}
	if !proceed(len(s)) {
		return false, nil
	}
	engine := p.backtracking
	if len(s) > longText {
		// An engine keeps its largest stack for good, so a long text gets one to throw away.
		engine, _ = compileBacktracking(engine.String()) // It has compiled before.
	}
	matched, err := engine.MatchString(s)
	if err != nil {
		return false, ErrTimeout // The engine's own error quotes s.
	}
	return matched, nil
}
