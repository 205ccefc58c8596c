package executor_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/mcptools/mcp-tools/approval"
)

func TestDeferring(t *testing.T) {
	// Small payments are approved, and the rest are left to people.
	triage := func(asked *int) approval.Port {
		return approval.Func(func(_ context.Context, req approval.Request) (approval.Decision, error) {
			*asked++
			if string(req.Arguments) == five {
				return yes, nil
			}
			return approval.Decision{}, fmt.Errorf("too much: %w", approval.ErrDeferred)
		})
	}
	const large = `{"amount":500}`

	inboxScenario(t, "any port may defer, and is asked once", func(t *testing.T, r *rig) {
		asked := 0
		r.Port = triage(&asked)
		s := r.start()
		id := r.pending(s, pay(large))
		equal(t, "the retry's request", r.pending(s, pay(large)), id)
		r.review(id, yes)
		r.call(s, pay(large)).is(large)
		equal(t, "asked", asked, 1)
	})
	inboxScenario(t, "people hear only of what they can decide", func(t *testing.T, r *rig) {
		asked, told := 0, 0
		r.Port = &approval.Inbox{First: triage(&asked), Notify: func(ctx context.Context, req approval.Request) {
			told++
			_, err := r.Store.Review(ctx, req.ID, yes)
			check(t, err)
		}}
		s := r.start()
		r.call(s, pay(five)).is(five)
		r.call(s, pay(large)).is(large)
		r.ran(five, large)
		equal(t, "asked and told", []int{asked, told}, []int{2, 1})
	})
}
