package executor_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/store"
)

func TestStoreFailsBeforeTheRun(t *testing.T) {
	for name, health := range map[string]int32{"full": full, "down": down, "stuck": stuck} {
		inboxScenario(t, name+": an approved call waits for it", func(t *testing.T, r *rig) {
			s := r.start()
			r.review(r.pending(s, pay(five)), yes)
			r.requests()
			r.db.set(health)
			for _, arguments := range []string{five, `{"amount":6}`} {
				r.call(s, pay(arguments)).fails(executor.InternalError, "store").hides("fire").
					within(executor.DefaultAnswerWithin)
			}
			contains(t, r.logs.String(), `cause="store: `)
			r.ran()
			r.db.set(healthy)
			r.call(s, pay(five)).is(five)
		})
		scenario(t, name+": a limited tool is refused, and a read-only one runs", func(_ *testing.T, r *rig) {
			r.Limits = []executor.Limit{{Tools: []string{"pay"}, MaxCalls: 5}}
			s := r.start()
			r.db.set(health)
			r.call(s, pay(five)).fails(executor.InternalError)
			r.call(s, ping).is("pong").within(2 * time.Second)
			r.ran()
		})
	}
	scenario(t, "a decision that cannot be recorded runs nothing yet", func(t *testing.T, r *rig) {
		asked := r.port(time.Second, yes)
		s := r.start()
		waiting := r.begin(t.Context(), s, pay(five))
		r.db.set(full)
		(<-waiting).fails(executor.ApprovalPending)
		r.ran()
		r.db.set(healthy)
		r.call(s, pay(five)).is(five)
		equal(t, "questions", len(asked()), 1)
	})
}

func TestStoreFailsAfterTheStart(t *testing.T) {
	for name, health := range map[string]int32{"full": full, "down": down, "stuck": stuck} {
		scenario(t, name+": the result is returned, and recorded later", func(t *testing.T, r *rig) {
			r.port(0, yes)
			r.Takes = time.Second
			waiting := r.begin(t.Context(), r.start(), pay(five))
			r.db.set(health)
			(<-waiting).is(five).within(executor.DefaultAnswerWithin)
			time.Sleep(30 * time.Second)
			r.db.set(healthy)
			time.Sleep(10 * time.Second)
			equal(t, "state", r.latest().State, store.Done)
			equal(t, "kept for another caller", r.latest().Live(), false)
		})
	}
	scenario(t, "a retry is not told that a running tool never started", func(t *testing.T, r *rig) {
		r.port(0, yes)
		r.Takes = 12 * time.Second
		s := r.start()
		id := r.call(s, pay(five)).fails(executor.ToolRunning).err.Resume
		r.requests()
		r.db.set(down)
		r.call(s, pay(five)).fails(executor.InternalError, "an earlier call with the same arguments may have run")
		resumed := r.call(s, resuming(id, pay(five))).fails(executor.InternalError, "may have run")
		equal(t, "token", resumed.err.Resume, id)
		r.db.set(full)
		r.call(s, pay(five)).is(five)
	})
	scenario(t, "a slow call that no retry could find is stopped", func(t *testing.T, r *rig) {
		r.Takes = time.Minute
		waiting := r.begin(t.Context(), r.start(), pay(five))
		r.db.set(down)
		(<-waiting).fails(executor.OutcomeUnknown)
		r.ran(five)
		equal(t, "stopped", r.stopped.Load(), 1)
	})
}

func TestACommitIsNotConfirmed(t *testing.T) {
	// loseFirst makes the first commit that writes a call in the state end in doubt.
	loseFirst := func(s server, state store.State, saved bool) {
		var done atomic.Bool
		s.link.loseCommit = func(c storage.Call) (bool, bool) {
			return c.State == string(state) && !done.Swap(true), saved
		}
	}
	for name, saved := range map[string]bool{"saved": true, "lost": false} {
		inboxScenario(t, "a start that was "+name+" leaves the approval for the retry", func(_ *testing.T, r *rig) {
			s := r.start()
			loseFirst(s, store.Running, saved)
			r.review(r.pending(s, pay(five)), yes)
			r.call(s, pay(five)).fails(executor.ApprovalPending, "has not started")
			r.ran()
			r.call(s, pay(five)).is(five)
			r.ran(five)
		})
		inboxScenario(t, "a request that was "+name+" is made and announced once", func(t *testing.T, r *rig) {
			var announced atomic.Int32
			r.Port = &approval.Inbox{Notify: func(context.Context, approval.Request) { announced.Add(1) }}
			s := r.start()
			loseFirst(s, store.Pending, saved)
			r.call(s, as("1")).fails(executor.InternalError, "started nothing")
			r.pending(s, as("2"))
			equal(t, "requests", len(r.requests()), 1)
			equal(t, "announcements", announced.Load(), 1)
		})
	}
}
