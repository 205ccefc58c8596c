package executor_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/store"
)

// reload puts the rig, as it now stands, in force on s.
func (r *rig) reload(s server) (unused <-chan struct{}) {
	r.t.Helper()
	unused, err := s.Reload(r.tools(), r.Options)
	check(r.t, err)
	synctest.Wait()
	return unused
}

func closed(signal <-chan struct{}) bool {
	synctest.Wait()
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func TestReload(t *testing.T) {
	scenario(t, "a started tool finishes as it began, and holds its catalog", func(t *testing.T, r *rig) {
		r.Takes = time.Minute
		s := r.start()
		token := r.call(s, pay(five)).fails(executor.ToolRunning).err.Resume
		changed := s.Changed()
		r.Spec.Name = "settle"
		unused := r.reload(s)
		equal(t, "changed", closed(changed), true)
		equal(t, "changed again", closed(s.Changed()), false)
		equal(t, "unused while the tool runs", closed(unused), false)
		r.call(s, pay(five)).fails(executor.ToolRunning)
		r.call(s, pay(`{"amount":6}`)).fails(executor.UnknownTool)

		time.Sleep(time.Minute)
		equal(t, "unused afterwards", closed(unused), true)
		r.call(s, executor.Request{Tool: "pay", Resume: token}).is(five)
		r.call(s, executor.Request{Tool: "pay", Resume: "other"}).fails(executor.UnknownTool)
		r.ran(five)
	})
	for name, change := range map[string]func(*rig){
		"its tool is removed":     func(r *rig) { r.Spec.Name = "settle" },
		"its destination changes": func(r *rig) { r.Spec.Destination = "elsewhere" },
		"its tool gains a default": func(r *rig) {
			r.Spec.InputSchema = []byte(`{"type":"object","properties":{"amount":{"type":"number"},` +
				`"currency":{"type":"string","default":"EUR"}}}`)
		},
		"it is blocked": func(r *rig) {
			block := func(context.Context, registry.Call) error { return executor.Block("Frozen.") }
			r.Guards = []executor.Guard{{Arguments: block}}
		},
	} {
		scenario(t, "a retry without a token finds its running call after "+name, func(_ *testing.T, r *rig) {
			r.Takes = time.Minute
			s := r.start()
			r.call(s, pay(five)).fails(executor.ToolRunning)
			change(r)
			r.reload(s)
			r.call(s, pay(five)).fails(executor.ToolRunning)
			time.Sleep(time.Minute)
			r.call(s, pay(five)).is(five)
			r.ran(five)
		})
	}
	scenario(t, "a limit that is changed keeps its count", func(_ *testing.T, r *rig) {
		r.Limits = []executor.Limit{{MaxCalls: 2}}
		s := r.start()
		r.call(s, pay(five)).is(five)
		r.call(s, pay(five)).is(five)
		r.Limits = []executor.Limit{{MaxCalls: 9}, {MaxCalls: 3}}
		r.reload(s)
		r.call(s, pay(five)).is(five)
		r.call(s, pay(five)).fails(executor.RunLimitExceeded, "3 calls")
	})
	inboxScenario(t, "a waiting call lets its catalog go, and runs on the new one", func(t *testing.T, r *rig) {
		r.AnswerWithin = executor.HoldOpen
		s := r.start()
		waiting := r.begin(t.Context(), s, pay(five))
		r.returns(registry.Result{Text: "new"}, nil)
		equal(t, "unused", closed(r.reload(s)), true)
		r.review(r.latest().ID, yes)
		(<-waiting).is("new")
		r.ran(five)
	})
	inboxScenario(t, "a waiting call meets the new guards", func(t *testing.T, r *rig) {
		s := r.start()
		waiting := r.begin(t.Context(), s, pay(five))
		r.Guards = []executor.Guard{{
			Arguments: func(context.Context, registry.Call) error { return executor.Block("Frozen.") },
		}}
		r.reload(s)
		r.review(r.latest().ID, yes)
		(<-waiting).fails(executor.GuardrailBlocked, "Frozen.")
		r.ran()
	})
	for name, change := range map[string]func(*rig){
		"destination": func(r *rig) { r.Spec.Destination = "elsewhere" },
		"name":        func(r *rig) { r.Spec.Name = "settle" },
	} {
		inboxScenario(t, "another "+name+" ends the open requests", func(t *testing.T, r *rig) {
			s := r.start()
			approved := r.pending(s, pay(`{"amount":6}`))
			r.review(approved, yes)
			waiting := r.begin(t.Context(), s, pay(five))
			change(r)
			r.reload(s)
			(<-waiting).fails(executor.ApprovalDenied, "has changed", "nothing ran")
			for _, request := range r.requests() {
				equal(t, "state", request.State, store.Denied)
			}
			r.call(s, executor.Request{Tool: "pay", Resume: approved}).fails(executor.ApprovalDenied, "has changed")
			r.ran()
		})
	}
	inboxScenario(t, "the requests of another destination are left alone", func(t *testing.T, r *rig) {
		r.Spec.Destination = "production"
		r.pending(r.start(), pay(five))
		r.Spec.Destination = "staging"
		staging := r.start()
		r.Spec.Destination = "staging 2"
		r.reload(staging)
		equal(t, "state", r.latest().State, store.Pending)
	})
	scenario(t, "limits keep their counts", func(_ *testing.T, r *rig) {
		r.Limits = []executor.Limit{{MaxCalls: 1}}
		s := r.start()
		r.call(s, pay(five)).is(five)
		r.reload(s)
		r.call(s, pay(five)).fails(executor.RunLimitExceeded)
	})
	scenario(t, "a mistake changes nothing", func(t *testing.T, r *rig) {
		s := r.start()
		for _, opts := range []executor.Options{{Name: "other"}, {Limits: []executor.Limit{{Tools: []string{"x"}}}}} {
			if _, err := s.Reload(registry.New(), opts); err == nil {
				t.Errorf("Reload took %+v", opts)
			}
		}
		equal(t, "changed", closed(s.Changed()), false)
		r.call(s, pay(five)).is(five)
	})
}
