package stoppable_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/stoppable"
)

func TestMatchAgreesWithRegexp(t *testing.T) {
	long := strings.Repeat("aé😀", 300)
	for _, source := range []string{`^a`, `😀$`, `^(aé😀)+$`, `\bend\b`, `(?m)^end$`, `end`, `^$`, ``} {
		re := regexp.MustCompile(source)
		for _, text := range []string{"", "end", long, long + "\nend\n", long + "ends"} {
			got := stoppable.Match(re, text, func(int) bool { return true })
			if got != re.MatchString(text) {
				t.Errorf("%s on %d bytes: got %v", source, len(text), got)
			}
		}
	}
}

func TestMatchReadsNoFurtherOnceStopped(t *testing.T) {
	asked := 0
	proceed := func(int) bool {
		asked++
		return asked < 3
	}
	if stoppable.Match(regexp.MustCompile(`end`), strings.Repeat("a", 10_000)+"end", proceed) {
		t.Error("the match reached the end of the text")
	}
}
