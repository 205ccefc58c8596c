package schema

import (
	"time"
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
	"github.com/mcptools/mcp-tools/schema/internal/pattern"
)

// maxBacktracking is the time that one call may spend in patterns that RE2 cannot run.
const maxBacktracking = time.Second

// divisionSteps is what an exact division counts toward the next look at the deadline.
const divisionSteps = 64

func (w *walker) scalar(b *normal.Branch, v *jsonvalue.Value) bool {
	w.spend(len(v.Text) / bytesPerStep)
	switch {
	case b.Enum != nil && !b.Enum.Has(v):
		return false
	case v.Kind == jsonvalue.String:
		return w.text(b, v.Text)
	case v.Kind == jsonvalue.Number && (b.Minimum != nil || b.Maximum != nil || len(b.MultipleOf) > 0):
		return w.number(b, v.Decimal())
	default:
		return true
	}
}

func (w *walker) number(b *normal.Branch, n jsonvalue.Decimal) bool {
	for _, step := range b.MultipleOf {
		if !w.inTime(divisionSteps) || !n.IsMultipleOf(step.Decimal()) {
			return false
		}
	}
	return !b.Minimum.Excludes(n, 1) && !b.Maximum.Excludes(n, -1)
}

func (w *walker) text(b *normal.Branch, s string) bool {
	if b.Length.Bounded() && !b.Length.Holds(utf8.RuneCountInString(s)) {
		return false
	}
	for _, p := range b.Patterns {
		if !w.matches(p, s) {
			return false
		}
	}
	for _, name := range b.Formats {
		if !w.inTime(len(s)) || !hasFormat(name, s) {
			return false
		}
	}
	return true
}

func (w *walker) matches(p *pattern.Pattern, s string) bool {
	if !w.spend(1 + len(s)/bytesPerStep) {
		return false
	}
	var start time.Time
	if p.Backtracks() {
		start = time.Now()
	}
	matched, err := p.Match(s, w.deadline.allows)
	if p.Backtracks() {
		elapsed := time.Since(start)
		w.backtracking += elapsed
		w.deadline.allows(int(elapsed.Microseconds()))
	}
	if !w.inTime(0) {
		return false
	}
	if err != nil || w.backtracking > maxBacktracking {
		source := shorten(p.Source, maxMessageSize)
		w.stopReason = "took too long to match against the pattern " + source + ": send shorter text"
	}
	return matched
}
