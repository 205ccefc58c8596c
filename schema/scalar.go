package schema

import (
	"sync"
	"time"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
	"github.com/mcptools/mcp-tools/schema/internal/pattern"
)

// maxBacktracking is the time that one call may spend in patterns that RE2 cannot run.
const maxBacktracking = time.Second

func (w *walker) scalar(b *normal.Branch, v *jsonvalue.Value) bool {
	w.spend(len(v.Text) / bytesPerStep)
	switch {
	case b.Enum != nil && !b.Enum.Has(v):
		return false
	case v.Kind == jsonvalue.String:
		return w.text(b, v.Text)
	case v.Kind == jsonvalue.Number:
		return number(b, v.Decimal())
	default:
		return true
	}
}

func number(b *normal.Branch, n jsonvalue.Decimal) bool {
	for _, step := range b.MultipleOf {
		if !n.IsMultipleOf(step.Decimal()) {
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
		if format := formats()[name]; format != nil && format.Validate(s) != nil {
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
	matched, err := p.Match(s)
	if p.Backtracks() {
		w.backtracking += time.Since(start)
	}
	if err != nil || w.backtracking > maxBacktracking {
		w.gaveUp = "took too long to match against the pattern " + shorten(p.Source, maxMessageSize) + ": send shorter text"
	}
	return matched
}

// formats are the ones that are enforced; any other only describes. The library
// hands out a format's check only as part of a compiled schema.
var formats = sync.OnceValue(func() map[string]*jsonschema.Format {
	checks := map[string]*jsonschema.Format{}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	for _, name := range []string{
		"date-time", "date", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uuid",
		"uri", "uri-reference", "iri", "iri-reference", "uri-template", "json-pointer", "relative-json-pointer",
	} {
		if err := compiler.AddResource("urn:format:"+name, map[string]any{"format": name}); err != nil {
			panic(err) // The resource is a constant.
		}
		checks[name] = compiler.MustCompile("urn:format:" + name).Format
	}
	return checks
})
