package console_test

import (
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/store"
)

func TestWatchMakesTheGrantThatIsChosen(t *testing.T) {
	f := setup(t)
	f.ask("a1", "bot", `{"amount":120}`)
	// It goes back once, and is told of a time and a count that cannot be.
	f.check(f.Watch(t.Context(), strings.NewReader("g\n\ng\n2\n2d\n30m\n0\n5\n"), ""))
	f.printed("amount is above 0 and at most 120", "of at most 1h", "above zero", "covers 5 more calls of pay by bot")
	f.want("a1", store.Approved)
	grants, err := f.Store.Grants(t.Context(), store.GrantFilter{})
	f.check(err)
	g := grants[0]
	if !strings.Contains(g.When, "args.amount <= 120") || g.Uses != 5 ||
		g.ExpiresAt.Sub(g.CreatedAt) != 30*time.Minute {
		t.Errorf("got %+v", g)
	}

	f.check(f.Grants(t.Context(), store.GrantFilter{}))
	f.printed(g.ID, "0 of 5")
	f.check(f.Revoke(t.Context(), g.ID[:5]))
	f.check(f.Grants(t.Context(), store.GrantFilter{}))
	f.printed("is revoked by finance", "No live grants.")
}

func TestInputThatEndsWithinAGrantDecidesNothing(t *testing.T) {
	f := setup(t)
	f.ask("a1", "bot", `{"amount":120}`)
	f.check(f.Watch(t.Context(), strings.NewReader("g\n1\n"), ""))
	f.want("a1", store.Pending)
}
