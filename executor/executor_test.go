package executor_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/store"
)

func TestShutdown(t *testing.T) {
	inboxScenario(t, "answers those who wait, and starts no approved call", func(t *testing.T, r *rig) {
		s := r.start()
		waiting := r.begin(t.Context(), s, pay(five))
		s.Drain()
		(<-waiting).fails(executor.ApprovalPending).within(0)
		r.review(r.latest().ID, yes)
		r.call(s, pay(five)).fails(executor.ApprovalPending).within(0)
		check(t, s.Close(t.Context()))
		r.call(s, ping).fails(executor.InternalError, "shutting down")
		r.ran()
	})
	scenario(t, "lets an approved call finish, and its caller hear of it", func(t *testing.T, r *rig) {
		r.port(0, yes)
		r.Takes = 7 * time.Second
		s := r.start()
		waiting := r.begin(t.Context(), s, pay(five))
		check(t, s.Close(t.Context()))
		(<-waiting).is(five)
	})
	scenario(t, "records an approved call for the next process", func(t *testing.T, r *rig) {
		r.port(0, yes)
		r.Takes = 50 * time.Second
		s := r.start()
		r.call(s, pay(five)).fails(executor.ToolRunning)
		check(t, s.Close(t.Context()))
		r.call(r.start(), pay(five)).is(five).within(0)
		r.ran(five)
	})
	scenario(t, "hands a port's question over at once", func(t *testing.T, r *rig) {
		first := r.port(time.Hour, yes)
		s := r.start()
		r.pending(s, pay(five))
		check(t, s.Close(t.Context()))
		second := r.port(0, yes)
		r.call(r.start(), pay(five)).is(five).within(0)
		equal(t, "questions", second(), first())
	})
	scenario(t, "records a call without approval for the next process", func(t *testing.T, r *rig) {
		r.Takes = 50 * time.Second
		s := r.start()
		r.call(s, pay(five)).fails(executor.ToolRunning)
		check(t, s.Close(t.Context()))
		r.call(r.start(), pay(five)).is(five).within(0)
		r.ran(five)
	})
	scenario(t, "gives five seconds to a call that ends with its session, and writes the log",
		func(t *testing.T, r *rig) {
			r.Takes = 6 * time.Second
			s, req := r.start(), pay(five)
			req.Session = "stdio"
			early := r.begin(t.Context(), s, req)
			time.Sleep(2 * time.Second)
			late := r.begin(t.Context(), s, req)
			check(t, s.Close(t.Context()))
			(<-early).is(five)
			(<-late).fails(executor.ToolFailed, "stopped").within(5 * time.Second)
			outcomes, _ := r.log()
			equal(t, "log", outcomes, "ok tool-failed")
		})
	scenario(t, "is not held up by a tool that ignores it", func(t *testing.T, r *rig) {
		r.Spec.Handler = func(context.Context, schema.Arguments) (registry.Result, error) {
			<-t.Context().Done()
			return registry.Result{}, nil
		}
		s, req := r.start(), pay(five)
		req.Session = "stdio"
		waiting := r.begin(t.Context(), s, req)
		check(t, s.Close(t.Context()))
		(<-waiting).fails(executor.ToolFailed, "stopped").within(6 * time.Second)
	})
	scenario(t, "that runs out of time stops even an approved call", func(t *testing.T, r *rig) {
		r.port(0, yes)
		r.Takes = time.Minute
		s := r.start()
		r.call(s, pay(five)).fails(executor.ToolRunning)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		equal(t, "timed out", errors.Is(s.Close(ctx), context.DeadlineExceeded), true)
		equal(t, "state", r.latest().State, store.Done)
		r.call(r.start(), pay(five)).fails(executor.ToolFailed, "effect may have happened")
	})
}
