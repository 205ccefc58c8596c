package schema_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

// countingContext is cancelled once it has been consulted so many times, which
// ends it in the middle of the work on a machine of any speed.
type countingContext struct {
	context.Context
	lifetime, consulted int
}

func (c *countingContext) Err() error {
	c.consulted++
	if c.consulted > c.lifetime {
		return context.Canceled
	}
	return nil
}

// numbered joins count items, each made from the format and its number.
func numbered(format string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func TestEachKindOfWorkConsultsTheContext(t *testing.T) {
	long := strings.Repeat("a", 200_000)
	list := func(items string) string { return `{"type":"array","items":` + items + `}` }
	// Each case is prepared under a schema that asks for no such work too, and must
	// consult the context at least so many times more than that.
	for name, c := range map[string]struct {
		costly, cheap, send string
		more                int
	}{
		"one long match": {`{"pattern":"[a-z]{1,9}@"}`, `{"pattern":"^a"}`, `"` + long + `"`, 40},
		"one long key": {
			`{"patternProperties":{"[a-z]{1,9}@":true}}`, `{"patternProperties":{"^a":true}}`, `{"` + long + `":1}`, 40,
		},
		"many short matches": {
			list(`{"pattern":"a"}`), list(`{}`), `[` + numbered(`"`+long[:200]+`%d"`, 1000) + `]`, 40,
		},
		"backtracking": {`{"pattern":"^(?=a)(a+)+b"}`, `{}`, `"` + long[:40] + `"`, 1},
		"formats": {
			list(`{"format":"uri"}`), list(`{}`), `[` + numbered(`"a:`+long[:200]+`%d"`, 1000) + `]`, 40,
		},
		"unique items": {`{"uniqueItems":true}`, `{}`, `[` + numbered(`%d`, 50_000) + `]`, 40},
		"unions": {
			list(`{"anyOf":[{"properties":{"a":true}},{"properties":{"b":true}}]}`), list(`{}`),
			`[` + numbered(`{"b":%d}`, 30_000) + `]`, 40,
		},
		"big numbers": {list(`{"multipleOf":7}`), list(`{}`), `[` + numbered(`7e%d`, 1000) + `]`, 10},
	} {
		t.Run(name, func(t *testing.T) {
			arguments := []byte(`{"v":` + c.send + `}`)
			cheap := &countingContext{Context: t.Context(), lifetime: 1 << 30}
			if _, err := compile(t, param(c.cheap)).PrepareContext(cheap, arguments); err != nil {
				t.Fatal(err)
			}
			ending := &countingContext{Context: t.Context(), lifetime: cheap.consulted + c.more - 1}
			_, err := compile(t, param(c.costly)).PrepareContext(ending, arguments)
			if !errors.Is(err, context.Canceled) {
				t.Errorf("got %.100v after %d looks at the context, want it cancelled", err, ending.consulted)
			}
		})
	}
}

// Run to its end, this match takes minutes. Under "not", an abandoned match must
// not count as one that failed.
func TestAMatchStopsAtTheDeadline(t *testing.T) {
	arguments := []byte(`{"v":"` + strings.Repeat("a", 4_000_000) + `"}`)
	costly := `{"pattern":"[a-z]{1,1000}[a-y]{1,1000}[a-x]{1,1000}@"}`
	for _, declared := range []string{costly, `{"not":` + costly + `}`} {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, err := compile(t, param(declared)).PrepareContext(ctx, arguments)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v, want the deadline", declared, err)
		}
	}
}

func TestASmallCallDoesNotConsultTheContext(t *testing.T) {
	ended := &countingContext{Context: t.Context()}
	s := compile(t, param(`{"type":"string","pattern":"^a","format":"email"}`))
	if _, err := s.PrepareContext(ended, []byte(`{"v":"a@example.com"}`)); err != nil || ended.consulted > 0 {
		t.Errorf("got %v after %d looks at the context", err, ended.consulted)
	}
}
