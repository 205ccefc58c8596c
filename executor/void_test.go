package executor_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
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

// No message may be told that nothing ran while the replacement can, and none may make a second replacement.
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
			w.previewTakes(time.Second)
			first := r.begin(r.t.Context(), s, again)
			time.Sleep(1500 * time.Millisecond)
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
		previewScenario(t, name+", one without a token that overtakes the new preview", func(r *rig, w *world) {
			quick := r.start()
			again := r.approvedAndStale(quick, w, call)
			first := r.begin(r.t.Context(), r.startSlowToPreview(), again)
			time.Sleep(4 * time.Second)
			second := r.begin(r.t.Context(), quick, call)
			r.review(r.latest().ID, yes)
			(<-second).is(five)
			(<-first).is(five)
			equal(r.t, "requests", len(r.requests()), 2)
			r.ran(five)
		})
		previewScenario(t, name+", though the server that voided it has died", func(r *rig, w *world) {
			dying, other := r.startSlowToPreview(), r.start()
			again := r.approvedAndStale(other, w, call)
			first := r.begin(r.t.Context(), dying, again)
			time.Sleep(4 * time.Second)
			dying.die()
			<-first
			r.review(r.pending(other, again), yes)
			r.call(other, call).is(five)
			r.call(other, again).is(five)
			r.ran(five)
		})
		previewScenario(t, name+", and no grant covers it if the first had no time", func(r *rig, w *world) {
			s := r.start()
			stale := r.pending(s, call)
			w.state.Store("stormy")
			w.previewTakes(4500 * time.Millisecond)
			r.vote(s, stale, allowing(cfo, approval.Allowance{}))
			r.call(s, call).fails(executor.ApprovalPending)
			equal(r.t, "requests", len(r.requests()), 1)
			fresh := r.pending(s, call)
			equal(r.t, "replaces", r.latest().Replaces, stale)
			equal(r.t, "the old token", r.pending(s, resuming(stale, call)), fresh)
			r.ran()
		})
	}
}

func TestAVoidRequestThatCannotBeReplaced(t *testing.T) {
	// leftVoid returns the message whose first sending voided its request, and had no time to replace it.
	leftVoid := func(r *rig, w *world) executor.Request {
		s := r.start()
		again := r.approvedAndStale(s, w, pay(five))
		w.previewTakes(4500 * time.Millisecond)
		r.call(s, again).fails(executor.ApprovalPending)
		return again
	}
	previewScenario(t, "ends if its tool has changed", func(r *rig, w *world) {
		again := leftVoid(r, w)
		r.Spec.Destination = "another bank"
		r.call(r.start(), again).fails(executor.ApprovalDenied, "void")
		equal(r.t, "requests", len(r.requests()), 1)
		// Its reviewer approved it, and is not said to have denied it.
		_, err := r.Store.Review(r.t.Context(), again.Resume, yes)
		equal(r.t, "a late vote", err.Error(), "request "+again.Resume+" is already denied")
	})
	previewScenario(t, "waits for a server that is not shutting down", func(r *rig, w *world) {
		again := leftVoid(r, w)
		draining := r.start()
		draining.Drain()
		equal(r.t, "token", r.pending(draining, pay(five)), again.Resume)
		r.pending(r.start(), again)
		equal(r.t, "replaces", r.latest().Replaces, again.Resume)
	})
	previewScenario(t, "gives its caller a guard's refusal", func(r *rig, w *world) {
		again := leftVoid(r, w)
		r.Guards = []executor.Guard{{
			Arguments: func(context.Context, registry.Call) error { return executor.Block("No.") },
		}}
		r.call(r.start(), again).fails(executor.GuardrailBlocked)
		equal(r.t, "requests", len(r.requests()), 1)
		equal(r.t, "live", r.latest().Live(), false)
	})
	previewScenario(t, "is not refused once another message has replaced it", func(r *rig, w *world) {
		again := leftVoid(r, w)
		w.previewTakes(0)
		quick := r.start()
		r.Guards = []executor.Guard{{Arguments: func(context.Context, registry.Call) error {
			time.Sleep(2 * time.Second)
			return executor.Block("No.")
		}}}
		late, first := r.begin(r.t.Context(), r.start(), again), r.begin(r.t.Context(), quick, again)
		r.review(r.latest().ID, yes)
		(<-first).is(five)
		(<-late).is(five)
		r.ran(five)
	})
	previewScenario(t, "is not replaced by an older server once its end has been answered", func(r *rig, w *world) {
		again := leftVoid(r, w)
		first := r.begin(r.t.Context(), r.start(), again)
		r.Spec.Destination = "another bank"
		unwritten := r.start().Serve(r.t.Context(), again)
		equal(r.t, "kind", unwritten.Err.Kind, executor.ApprovalDenied)
		(<-first).fails(executor.ApprovalDenied, "void")
		equal(r.t, "requests", len(r.requests()), 1)
	})
}

func TestACallerStillWaitsForItsVoidRequest(t *testing.T) {
	previewScenario(t, "so a retry needs no room", func(r *rig, w *world) {
		r.MaxInFlight = 1
		s := r.start()
		stale := r.pending(s, pay(five))
		first, second := r.begin(r.t.Context(), s, pay(five)), r.begin(r.t.Context(), s, pay(five))
		w.state.Store("stormy")
		r.review(stale, yes)
		time.Sleep(time.Second)
		r.review(r.latest().ID, yes)
		(<-first).is(five)
		(<-second).is(five)
		r.ran(five)
	})
	previewScenario(t, "so it keeps its token and its hold if time runs out", func(r *rig, w *world) {
		s := r.start()
		again := r.approvedAndStale(s, w, as("x"))
		w.previewTakes(4500 * time.Millisecond)
		equal(r.t, "token", r.pending(s, again), again.Resume)
		time.Sleep(6 * time.Second)
		r.pending(s, as("y"))
		equal(r.t, "what the twin replaces", r.latest().Replaces, "")
	})
	previewScenario(t, "so a cancel gives it up at once", func(r *rig, w *world) {
		s := r.start()
		again := r.approvedAndStale(s, w, as("x"))
		w.previewTakes(time.Second)
		ctx, cancel := context.WithTimeout(r.t.Context(), 1500*time.Millisecond)
		defer cancel()
		r.callIn(ctx, s, again).fails(executor.Cancelled)
		r.pending(s, as("y"))
		equal(r.t, "replaces", r.latest().Replaces, again.Resume)
	})
}
