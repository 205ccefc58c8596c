package executor_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// approvedAndStale returns a message that resumes an approved request, whose preview is no longer true.
func (r *rig) approvedAndStale(s server, w *world, first executor.Request) executor.Request {
	id := r.pending(s, first)
	w.state.Store("stormy")
	r.review(id, yes)
	return resuming(id, first)
}

// startSlowToPreview starts a server whose previews take 3 s longer.
func (r *rig) startSlowToPreview() server {
	usual := r.Previews
	defer func() { r.Previews = usual }()
	r.Previews = slices.Clone(usual)
	r.Previews[0].Handler = func(ctx context.Context, args schema.Arguments) (registry.Result, error) {
		time.Sleep(3 * time.Second)
		return usual[0].Handler(ctx, args)
	}
	return r.start()
}

// One message voids a request and replaces it. No other may be told that nothing ran while that goes on.
func TestEveryMessageFollowsAVoidRequestToItsReplacement(t *testing.T) {
	for name, call := range map[string]executor.Request{"named": as("x"), "unnamed": pay(five)} {
		previewScenario(t, name+", one that was waiting", func(r *rig, w *world) {
			s := r.start()
			stale := r.pending(s, call)
			first := r.begin(r.t.Context(), s, resuming(stale, call))
			second := r.begin(r.t.Context(), s, resuming(stale, call))
			w.state.Store("stormy")
			r.review(stale, yes)
			time.Sleep(time.Second)
			r.review(r.latest().ID, yes)
			(<-first).is(five)
			(<-second).is(five)
			r.ran(five)
		})
		previewScenario(t, name+", one that comes while the new preview is made", func(r *rig, w *world) {
			s := r.start()
			again := r.approvedAndStale(s, w, call)
			w.takes = time.Second
			first := r.begin(r.t.Context(), s, again)
			time.Sleep(w.takes * 3 / 2)
			second := r.begin(r.t.Context(), s, again)
			time.Sleep(2 * time.Second)
			r.review(r.latest().ID, yes)
			(<-first).is(five)
			(<-second).is(five)
			r.ran(five)
		})
		previewScenario(t, name+", one whose own recheck ends after the effect", func(r *rig, w *world) {
			quick := r.start()
			again := r.approvedAndStale(quick, w, call)
			late := r.begin(r.t.Context(), r.startSlowToPreview(), again)
			first := r.begin(r.t.Context(), quick, again)
			r.review(r.latest().ID, yes)
			(<-first).is(five)
			(<-late).is(five)
			r.ran(five)
		})
	}
	previewScenario(t, "until the server that would make it is known to be dead", func(r *rig, w *world) {
		dying, other := r.startSlowToPreview(), r.start()
		again := r.approvedAndStale(other, w, as("x"))
		first := r.begin(r.t.Context(), dying, again)
		time.Sleep(4 * time.Second)
		dying.die()
		r.call(other, again).fails(executor.ApprovalPending, "is being asked again")
		r.call(other, again).fails(executor.ApprovalDenied, "void", "nothing ran")
		<-first
		r.ran()
	})
}
