package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A span is text[start:end], which is to be masked. It is recognised by text[label:end], and perhaps the next byte.
type span struct{ label, start, end int }

// pattern compiles on first use: most processes redact nothing.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// find returns the matches of re that accept agrees to; nil accepts all. If re has a group, that is what is masked.
func find(re *regexp.Regexp, text string, accept func(string) bool) []span {
	var spans []span
	for _, m := range re.FindAllStringSubmatchIndex(text, -1) {
		found := span{label: m[0], start: m[len(m)-2], end: m[len(m)-1]}
		if accept == nil || accept(text[found.start:found.end]) {
			spans = append(spans, found)
		}
	}
	return spans
}

// mask replaces the spans. One mask covers those that overlap.
func mask(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	copied := 0
	for _, s := range spans {
		if s.start >= copied {
			out.WriteString(text[copied:s.start])
			out.WriteString(Mask)
		}
		copied = max(copied, s.end)
	}
	out.WriteString(text[copied:])
	return out.String()
}
