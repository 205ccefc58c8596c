package executor_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/store"
)

// The six rules of slow answers, in order.

func TestEveryCallIsAnsweredInTime(t *testing.T) {
	inboxScenario(t, "while nobody decides", func(t *testing.T, r *rig) {
		a := r.call(r.start(), pay(five))
		a.fails(executor.ApprovalPending, r.latest().ID, "same arguments")
		equal(t, "wait", a.took, executor.DefaultAnswerWithin)
	})
	scenario(t, "while the tool runs", func(_ *testing.T, r *rig) {
		r.Takes, r.AnswerWithin = 3*time.Second, 2*time.Second
		r.call(r.start(), pay(five)).fails(executor.ToolRunning, "same arguments").within(2 * time.Second)
	})
	scenario(t, "counting the port and the tool together", func(_ *testing.T, r *rig) {
		r.port(5*time.Second, yes)
		r.Takes = 5 * time.Second
		r.call(r.start(), pay(five)).fails(executor.ToolRunning).within(executor.DefaultAnswerWithin)
	})
	scenario(t, "unless it is held open", func(_ *testing.T, r *rig) {
		r.port(time.Minute, yes)
		r.Takes, r.AnswerWithin = 30*time.Second, executor.HoldOpen
		r.call(r.start(), pay(five)).is(five)
	})
	inboxScenario(t, "and a decision reaches it at once", func(t *testing.T, r *rig) {
		waiting := r.begin(t.Context(), r.start(), pay(five))
		r.review(r.latest().ID, yes)
		(<-waiting).is(five).within(200 * time.Millisecond)
	})
}

func TestIdenticalCallsJoin(t *testing.T) {
	inboxScenario(t, "on any server, however they are spelt", func(t *testing.T, r *rig) {
		a, b := r.start(), r.start()
		var waiting []<-chan answer
		for _, arguments := range []string{five, `{"amount":5.0}`, `{"to":null,"amount":"5"}`} {
			waiting = append(waiting, r.begin(t.Context(), a, pay(arguments)), r.begin(t.Context(), b, pay(arguments)))
		}
		equal(t, "requests", len(r.requests()), 1)
		r.review(r.latest().ID, yes)
		for _, answer := range waiting {
			(<-answer).is(five)
		}
		r.ran(five)
	})
	scenario(t, "and a slow port is asked once", func(t *testing.T, r *rig) {
		asked := r.port(30*time.Second, yes)
		a, b := r.start(), r.start()
		for _, s := range []server{a, b, b} {
			r.pending(s, pay(five))
		}
		r.call(b, pay(five)).is(five)
		equal(t, "questions", len(asked()), 1)
	})
	inboxScenario(t, "after a restart", func(t *testing.T, r *rig) {
		s, req := r.start(), pay(five)
		req.Session = "first process"
		id := r.pending(s, req)
		check(t, s.Close(t.Context()))
		r.review(id, yes)
		req.Session = "second process"
		r.call(r.start(), req).is(five)
	})
	for name, differ := range map[string]func(*rig, *executor.Request){
		"arguments":   func(_ *rig, req *executor.Request) { req.Arguments = json.RawMessage(`{"amount":5.01}`) },
		"caller":      func(_ *rig, req *executor.Request) { req.Caller = "other" },
		"run":         func(_ *rig, req *executor.Request) { req.RunID = "other" },
		"name":        func(r *rig, _ *executor.Request) { r.Name = "production" },
		"destination": func(r *rig, _ *executor.Request) { r.Spec.Destination = "production" },
		"schema": func(r *rig, _ *executor.Request) {
			r.Spec.InputSchema = json.RawMessage(`{"properties":{"amount":{}}}`)
		},
		"port": func(r *rig, _ *executor.Request) { r.port(time.Hour, yes) },
	} {
		inboxScenario(t, "but not with another "+name, func(_ *testing.T, r *rig) {
			req := pay(five)
			r.review(r.pending(r.start(), req), yes)
			differ(r, &req)
			r.pending(r.start(), req)
			r.ran()
		})
	}
	scenario(t, "without approval, only in their run and once told to", func(t *testing.T, r *rig) {
		r.Takes = 12 * time.Second
		a, b := r.start(), r.start()
		first, twin := r.begin(t.Context(), a, by("bot", "1", pay(five))),
			r.begin(t.Context(), a, by("bot", "1", pay(five)))
		(<-first).fails(executor.ToolRunning)
		(<-twin).fails(executor.ToolRunning)
		r.ran(five, five)
		other := r.begin(t.Context(), a, by("bot", "2", pay(five)))
		r.call(b, by("bot", "1", pay(five))).is(five)
		r.call(b, by("bot", "1", pay(five))).is(five)
		(<-other).fails(executor.ToolRunning)
		r.ran(five, five, five)
	})
	scenario(t, "in the default store, as the hour turns", func(_ *testing.T, r *rig) {
		r.Takes, r.Store = 12*time.Second, nil
		s := r.start()
		time.Sleep(time.Hour - time.Second)
		r.call(s, pay(five)).fails(executor.ToolRunning)
		r.call(s, pay(five)).is(five)
		r.ran(five)
	})
	inboxScenario(t, "and a token never makes a new call", func(_ *testing.T, r *rig) {
		s := r.start()
		resume := executor.Request{Tool: "pay", Resume: r.pending(s, pay(five)),
			Arguments: json.RawMessage(`{"amount":999}`)}
		r.call(s, resume).fails(executor.ApprovalPending)
		r.review(resume.Resume, yes)
		r.call(s, by("other", "", resume)).fails(executor.OutcomeUnknown)
		r.call(s, executor.Request{Tool: "ping", Resume: resume.Resume}).fails(executor.OutcomeUnknown)
		r.ran()
		r.call(s, resume).is(five)
		r.call(s, resume).is(five)
		time.Sleep(executor.DefaultExpires + calls.RequestRetention + time.Hour)
		r.call(s, resume).fails(executor.OutcomeUnknown)
		r.ran(five)
	})
}

func TestApprovedCallsStartOnlyForAWaitingCaller(t *testing.T) {
	scenario(t, "so a slow port's approval is held", func(t *testing.T, r *rig) {
		r.port(15*time.Second, yes)
		s := r.start()
		r.pending(s, pay(five))
		time.Sleep(time.Hour)
		equal(t, "state", r.latest().State, store.Approved)
		r.ran()
		r.call(s, pay(five)).is(five).within(0)
	})
	for name, lapse := range map[string]func(*rig){
		"expires":    func(*rig) { time.Sleep(executor.DefaultExpires) },
		"is revoked": func(r *rig) { r.revoke(r.latest().ID) },
	} {
		inboxScenario(t, "until the approval "+name, func(t *testing.T, r *rig) {
			s := r.start()
			r.review(r.pending(s, pay(five)), yes)
			lapse(r)
			r.pending(s, pay(five))
			equal(t, "requests", len(r.requests()), 2)
			r.ran()
		})
	}
	inboxScenario(t, "and after EOF nobody waits on the inbox", func(t *testing.T, r *rig) {
		s, req, eof := r.start(), pay(five), make(chan struct{})
		req.Parting = eof
		waiting := r.begin(t.Context(), s, req)
		equal(t, "waiting", r.latest().Waiting, true)
		close(eof)
		(<-waiting).fails(executor.ApprovalPending).within(0)
		equal(t, "waiting", r.latest().Waiting, false)
		r.review(r.latest().ID, yes)
		time.Sleep(time.Minute)
		r.ran()

		r.Takes = time.Second
		r.call(s, req).is(five) // A piped call collects what was held for it.
	})
	scenario(t, "though a piped call waits for any other port", func(_ *testing.T, r *rig) {
		r.port(time.Second, yes)
		req, eof := pay(five), make(chan struct{})
		req.Parting = eof
		close(eof)
		r.call(r.start(), req).is(five)
	})
}

func TestAnApprovalIsSpentBeforeTheRun(t *testing.T) {
	// crash leaves a call running on a server that dies.
	crash := func(r *rig) (id string) {
		r.Takes = 30 * time.Second
		s := r.start()
		id = r.pending(s, pay(five))
		r.review(id, yes)
		r.call(s, pay(five)).fails(executor.ToolRunning)
		s.die()
		return id
	}
	inboxScenario(t, "so a crash leaves it unknown until cleared", func(t *testing.T, r *rig) {
		id, s := crash(r), r.start()
		r.call(s, pay(five)).fails(executor.ToolRunning)
		r.call(s, pay(five)).fails(executor.OutcomeUnknown, id).within(7 * time.Second)
		r.call(s, pay(five)).fails(executor.OutcomeUnknown).within(0)
		equal(t, "state", r.latest().State, store.Unknown)
		r.revoke(id)
		r.pending(s, pay(five))
		equal(t, "previous", *r.latest().Previous,
			approval.Previous{ID: id, Outcome: "outcome-unknown", Time: r.requests()[1].StartedAt})
		r.ran(five)
	})
	inboxScenario(t, "or until it expires", func(_ *testing.T, r *rig) {
		r.Expires = time.Hour
		crash(r)
		s := r.start()
		time.Sleep(time.Hour)
		r.call(s, pay(five)).fails(executor.OutcomeUnknown)
		time.Sleep(time.Minute)
		r.pending(s, pay(five))
	})
	scenario(t, "and the tool then outlasts its caller and the expiry", func(t *testing.T, r *rig) {
		r.port(0, yes)
		r.Takes, r.Expires = 50*time.Second, 20*time.Second
		ctx, cancel := context.WithCancel(t.Context())
		s := r.start()
		waiting := r.begin(ctx, s, pay(five))
		cancel()
		(<-waiting).fails(executor.Cancelled)
		time.Sleep(45 * time.Second)
		r.call(s, pay(five)).is(five)
		r.ran(five)
	})
	scenario(t, "and a dead asker's port is asked again under the same id", func(t *testing.T, r *rig) {
		first := r.port(time.Hour, yes)
		s := r.start()
		r.pending(s, pay(five))
		s.die()
		second := r.port(0, yes)
		s = r.start()
		r.pending(s, pay(five))
		r.call(s, pay(five)).is(five)
		equal(t, "questions", second(), first())
	})
}

func TestAnOutcomeIsKeptUntilWritten(t *testing.T) {
	scenario(t, "and then the same call is a new one", func(t *testing.T, r *rig) {
		asked := r.port(0, yes)
		s := r.start()
		s.Serve(t.Context(), pay(five)).Written(false)
		r.call(s, pay(five)).is(five)
		r.ran(five)
		r.call(s, pay(five)).is(five)
		r.ran(five, five)
		equal(t, "previous", *asked()[1].Previous,
			approval.Previous{ID: asked()[0].ID, Outcome: "ok", Time: r.requests()[1].StartedAt})
	})
	scenario(t, "even if it comes before the write is confirmed", func(t *testing.T, r *rig) {
		r.port(0, yes)
		s := r.start()
		reply := s.Serve(t.Context(), pay(five))
		next := r.begin(t.Context(), r.start(), pay(five))
		reply.Written(true)
		(<-next).is(five)
		r.ran(five, five)
	})
	for name, within := range map[string]time.Duration{"soon": time.Second, "late": 8 * time.Second} {
		scenario(t, "or its writer dies, with the answer due "+name, func(t *testing.T, r *rig) {
			r.port(0, yes)
			r.AnswerWithin = within
			s := r.start()
			defer s.Serve(t.Context(), pay(five)).Written(true)
			s.die()
			r.call(r.start(), pay(five)).is(five).within(within)
			r.ran(five)
		})
	}
	inboxScenario(t, "a denial too, which a cancelled caller does not take", func(t *testing.T, r *rig) {
		s := r.start()
		id := r.pending(s, pay(five))
		r.review(id, approval.Decision{Reason: "no"})
		gone, cancel := context.WithCancel(t.Context())
		cancel()
		r.callIn(gone, s, executor.Request{Tool: "pay", Resume: id}).fails(executor.Cancelled)
		r.call(s, pay(five)).fails(executor.ApprovalDenied)
		r.pending(s, pay(five))
	})
	scenario(t, "and says when it ran, if that is long ago", func(t *testing.T, r *rig) {
		r.port(0, yes)
		s := r.start()
		s.Serve(t.Context(), pay(five)).Written(false)
		time.Sleep(6 * time.Minute)
		contains(t, r.call(s, pay(five)).result.String(), `"result":`+five, "ran at 2000-01-01T00:00:00Z")
	})
	scenario(t, "for five minutes, without approval", func(_ *testing.T, r *rig) {
		r.Takes = 9 * time.Second
		s := r.start()
		r.call(s, pay(five)).fails(executor.ToolRunning)
		time.Sleep(5 * time.Minute)
		r.call(s, pay(five)).is(five)
		r.call(s, pay(five)).fails(executor.ToolRunning)
		time.Sleep(5*time.Minute + time.Second)
		r.call(s, pay(five)).fails(executor.ToolRunning)
		r.ran(five, five, five)
	})
	inboxScenario(t, "but an expiry is told only to a caller that waits", func(t *testing.T, r *rig) {
		r.Expires = 10 * time.Second
		s := r.start()
		r.pending(s, pay(five))
		r.call(s, pay(five)).fails(executor.ApprovalDenied, "expired")
		r.pending(s, pay(five))
		time.Sleep(time.Minute)
		r.pending(s, pay(five))
		equal(t, "requests", len(r.requests()), 3)
	})
}

func TestACallerThatCancelsStopsWaiting(t *testing.T) {
	// leaver begins a call, and returns the function that cancels it.
	leaver := func(r *rig, s server) (leave func()) {
		ctx, cancel := context.WithCancel(context.Background())
		waiting := r.begin(ctx, s, pay(five))
		return func() {
			cancel()
			(<-waiting).fails(executor.Cancelled)
			time.Sleep(time.Second)
		}
	}
	scenario(t, "and its tool is cancelled", func(t *testing.T, r *rig) {
		r.Takes = time.Minute
		leaver(r, r.start())()
		equal(t, "stopped", r.stopped.Load(), 1)
	})
	scenario(t, "once it is the last, on any server", func(t *testing.T, r *rig) {
		r.Takes = time.Minute
		a, b := r.start(), r.start()
		r.call(a, pay(five)).fails(executor.ToolRunning)
		leaveA, leaveB := leaver(r, a), leaver(r, b)
		leaveA()
		equal(t, "stopped", r.stopped.Load(), 0)
		leaveB()
		equal(t, "stopped", r.stopped.Load(), 1)
		outcomes, _ := r.log()
		equal(t, "log", outcomes, "cancelled")
		r.call(a, pay(five)).fails(executor.ToolRunning)
		r.ran(five, five)
	})
	scenario(t, "and an approval that follows starts nothing", func(t *testing.T, r *rig) {
		r.port(2*time.Second, yes)
		leaver(r, r.start())()
		time.Sleep(time.Minute)
		equal(t, "state", r.latest().State, store.Approved)
		r.ran()
	})
}
