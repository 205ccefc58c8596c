package executor_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/store"
)

// lease is how long a silent invocation keeps its call.
const lease = 10 * time.Second

// as is the payment of five by one invocation.
func as(invocation string) executor.Request {
	req := pay(five)
	req.Invocation = invocation
	return req
}

func resuming(id string, req executor.Request) executor.Request {
	req.Resume = id
	return req
}

func TestTwoInvocationsNeverShareAnEffect(t *testing.T) {
	inboxScenario(t, "so three workers make three requests, which name each other", func(t *testing.T, r *rig) {
		r.AnswerWithin = executor.HoldOpen
		a, b := r.start(), r.start()
		waiting := []<-chan answer{
			r.begin(t.Context(), a, as("1")), r.begin(t.Context(), a, as("2")), r.begin(t.Context(), b, as("3")),
		}
		time.Sleep(3 * time.Second)
		requests := r.requests()
		equal(t, "requests", len(requests), 3)
		equal(t, "twins of the oldest", requests[2].Twins, []string{requests[1].ID, requests[0].ID})
		equal(t, "twins of the newest", requests[0].Twins, []string{requests[2].ID, requests[1].ID})

		r.review(requests[2].ID, yes)
		(<-waiting[0]).is(five)
		r.ran(five)
		r.review(requests[1].ID, yes)
		r.revoke(requests[0].ID)
		(<-waiting[1]).is(five)
		(<-waiting[2]).fails(executor.ApprovalDenied)
		r.ran(five, five)
	})
	inboxScenario(t, "nor with a caller that names none", func(t *testing.T, r *rig) {
		r.AnswerWithin = time.Second
		s := r.start()
		first := r.pending(s, as("1"))
		r.review(first, yes)
		if r.pending(s, pay(five)) == first {
			t.Fatal("a caller without an invocation joined one that has it")
		}
		r.ran()
	})
	inboxScenario(t, "and a later twin hears of the one that ran", func(t *testing.T, r *rig) {
		r.AnswerWithin = time.Second
		s := r.start()
		first := r.pending(s, as("1"))
		r.pending(s, as("2"))
		r.review(first, yes)
		r.call(s, resuming(first, as("1"))).is(five)
		r.pending(s, as("3"))
		equal(t, "previous", r.latest().Previous.ID, first)
	})
	scenario(t, "without approval either", func(_ *testing.T, r *rig) {
		r.Takes = 12 * time.Second
		s := r.start()
		first := r.call(s, as("1")).fails(executor.ToolRunning).err.Resume
		second := r.call(s, as("2")).fails(executor.ToolRunning).err.Resume
		r.call(s, resuming(first, as("1"))).is(five)
		r.call(s, resuming(second, as("2"))).is(five)
		r.ran(five, five)
	})
	inboxScenario(t, "but one invocation finds its request without a token", func(t *testing.T, r *rig) {
		s := r.start()
		equal(t, "request", r.pending(s, as("1")), r.pending(r.start(), as("1")))
	})
	inboxScenario(t, "while callers that name none are counted in the log", func(t *testing.T, r *rig) {
		s := r.start()
		waiting := []<-chan answer{r.begin(t.Context(), s, pay(five)), r.begin(t.Context(), r.start(), pay(five))}
		r.review(r.latest().ID, yes)
		(<-waiting[0]).is(five)
		(<-waiting[1]).is(five)
		_, entries := r.log()
		equal(t, "callers", entries[len(entries)-1].Callers, 2)
	})
}

func TestAnIdenticalCallTakesOver(t *testing.T) {
	for name, leave := range map[string]func(*rig, server){
		"gives up": func(r *rig, s server) {
			req := as("1")
			req.GiveUpAt = time.Now().Add(time.Second)
			a := r.call(s, req).fails(executor.ApprovalPending).within(time.Second)
			equal(r.t, "given up", a.err.GivenUp, true)
		},
		"cancels": func(r *rig, s server) {
			ctx, cancel := context.WithCancel(context.Background())
			r.begin(ctx, s, as("1"))
			cancel()
		},
		"closes its input": func(r *rig, s server) {
			req, eof := as("1"), make(chan struct{})
			req.Parting = eof
			close(eof)
			r.pending(s, req)
		},
		"is silent for a lease": func(r *rig, s server) {
			r.pending(s, as("1"))
			time.Sleep(lease)
		},
		"has lost its server": func(r *rig, s server) {
			r.begin(r.t.Context(), s, as("1"))
			s.die()
			time.Sleep(3 * time.Second)
		},
	} {
		inboxScenario(t, "once the invocation "+name, func(t *testing.T, r *rig) {
			leave(r, r.start())
			s := r.start()
			id := r.pending(s, as("2"))
			equal(t, "requests", len(r.requests()), 1)
			r.review(id, yes)
			r.call(s, resuming(id, as("1"))).fails(executor.ApprovalDenied, "taken over", "nothing ran for this one")
			r.call(s, resuming(id, as("2"))).is(five)
			r.call(s, resuming(id, as("1"))).fails(executor.OutcomeUnknown, "taken over")
			r.ran(five)
		})
	}
	inboxScenario(t, "but not before the lease is over", func(t *testing.T, r *rig) {
		s := r.start()
		first := r.pending(s, as("1"))
		time.Sleep(lease - time.Second)
		if r.pending(s, as("2")) == first {
			t.Fatal("the request was taken over")
		}
	})
	scenario(t, "a running tool whose caller gave up", func(_ *testing.T, r *rig) {
		r.Takes = 3 * time.Second
		s, req := r.start(), as("1")
		req.GiveUpAt = time.Now().Add(time.Second)
		r.call(s, req).fails(executor.ToolRunning).within(time.Second)
		r.call(s, as("2")).is(five)
		r.ran(five)
	})
	scenario(t, "and so a retry just after a crash repeats no effect", func(t *testing.T, r *rig) {
		r.port(0, yes)
		r.Takes = 30 * time.Second
		s := r.start()
		r.begin(t.Context(), s, as("1"))
		s.die()
		s = r.start()
		equal(t, "token", r.call(s, as("2")).fails(executor.ToolRunning).err.Resume, "")
		r.call(s, as("2")).fails(executor.OutcomeUnknown)
		r.ran(five)
	})
	inboxScenario(t, "and a waiter whose server only stalled is not told of the other's effect",
		func(t *testing.T, r *rig) {
			r.AnswerWithin = executor.HoldOpen
			stalled, s := r.start(), r.start()
			first := r.begin(t.Context(), stalled, as("1"))
			stalled.link.set(down)
			time.Sleep(lease)
			r.review(r.latest().ID, yes)
			r.call(s, as("2")).is(five)
			stalled.link.set(healthy)
			(<-first).fails(executor.OutcomeUnknown, "taken over")
			r.ran(five)
		})
}

func TestAToolThatChanges(t *testing.T) {
	changes := map[string]func(*rig){
		"destination": func(r *rig) { r.Spec.Destination = "production" },
		"schema":      func(r *rig) { r.Spec.InputSchema = json.RawMessage(`{"properties":{"amount":{}}}`) },
		"defaults": func(r *rig) {
			r.Spec.InputSchema = json.RawMessage(`{"properties":{"amount":{},"unit":{"default":"EUR"}}}`)
		},
	}
	reword := func(r *rig) { r.Spec.Description = "Settle a bill." }

	inboxScenario(t, "only its description keeps its requests", func(_ *testing.T, r *rig) {
		id := r.pending(r.start(), pay(five))
		reword(r)
		s := r.start()
		r.call(s, resuming(id, pay(five))).fails(executor.ApprovalPending)
		r.review(id, yes)
		r.call(s, pay(five)).is(five)
	})
	for name, change := range changes {
		inboxScenario(t, "its "+name+" denies a resumed request", func(t *testing.T, r *rig) {
			id := r.pending(r.start(), pay(five))
			r.review(id, yes)
			change(r)
			r.call(r.start(), resuming(id, pay(five))).fails(executor.ApprovalDenied, "has changed", "nothing ran")
			equal(t, "state", r.latest().State, store.Denied)
			r.ran()
		})
	}
	inboxScenario(t, "still answers for a call that has started", func(_ *testing.T, r *rig) {
		r.Takes = 12 * time.Second
		s := r.start()
		id := r.pending(s, pay(five))
		r.review(id, yes)
		r.call(s, pay(five)).fails(executor.ToolRunning)
		changes["destination"](r)
		r.call(r.start(), resuming(id, pay(five))).is(five)
	})
	inboxScenario(t, "leaves the other destination's approval alone", func(_ *testing.T, r *rig) {
		staging := r.start()
		r.review(r.pending(staging, pay(five)), yes)
		changes["destination"](r)
		r.pending(r.start(), pay(five))
		r.call(staging, pay(five)).is(five)
		r.ran(five)
	})
	inboxScenario(t, "to need no approval does not repeat a call that is running", func(_ *testing.T, r *rig) {
		r.Takes = 12 * time.Second
		s := r.start()
		r.review(r.pending(s, pay(five)), yes)
		r.call(s, pay(five)).fails(executor.ToolRunning)
		r.Spec.Confirm = nil
		r.call(r.start(), pay(five)).is(five)
		r.ran(five)
	})

	changes["description"] = reword
	for name, change := range changes {
		scenario(t, "its "+name+" is still blocked by an unknown outcome", func(_ *testing.T, r *rig) {
			r.port(0, yes)
			r.Takes = 30 * time.Second
			s := r.start()
			id := r.call(s, pay(five)).fails(executor.ToolRunning).err.Resume
			s.die()
			time.Sleep(lease)
			change(r)
			s = r.start()
			r.call(s, pay(five)).fails(executor.OutcomeUnknown, id)
			r.ran(five)
			r.call(s, pay(`{"amount":6}`)).fails(executor.ToolRunning)
			r.call(s, by("local", "another run", pay(five))).fails(executor.ToolRunning)
		})
	}
}

func TestAResumeToken(t *testing.T) {
	inboxScenario(t, "works only in its explicit run", func(_ *testing.T, r *rig) {
		s := r.start()
		inRun, inNone := r.pending(s, by("bot", "A", pay(five))), r.pending(s, by("bot", "", pay(five)))
		r.review(inRun, yes)
		r.review(inNone, yes)
		r.call(s, resuming(inRun, by("bot", "B", pay(five)))).fails(executor.OutcomeUnknown, "no record")
		r.call(s, resuming(inRun, by("bot", "", pay(five)))).fails(executor.OutcomeUnknown, "no record")
		r.call(s, resuming(inNone, by("bot", "A", pay(five)))).fails(executor.OutcomeUnknown, "no record")
		r.ran()
		r.call(s, resuming(inRun, by("bot", "A", pay(five)))).is(five)
	})
	for name, again := range map[string]func(id string) executor.Request{
		"and a retry": func(string) executor.Request { return pay(five) },
		"":            func(id string) executor.Request { return resuming(id, pay(five)) },
	} {
		scenario(t, name+" is served while the executor closes", func(t *testing.T, r *rig) {
			r.port(0, yes)
			r.Takes = 12 * time.Second
			s := r.start()
			id := r.call(s, pay(five)).fails(executor.ToolRunning).err.Resume
			go func() { check(t, s.Close(context.Background())) }()
			time.Sleep(time.Second)
			r.call(s, pay(`{"amount":6}`)).fails(executor.InternalError, "did not run", "shutting down")
			r.call(s, again(id)).is(five)
			r.ran(five)
		})
		scenario(t, name+" needs no free slot", func(_ *testing.T, r *rig) {
			r.MaxInFlight, r.Takes = 1, 12*time.Second
			s := r.start()
			id := r.call(s, pay(five)).fails(executor.ToolRunning).err.Resume
			r.call(s, pay(`{"amount":6}`)).fails(executor.RunLimitExceeded, "in flight")
			r.call(s, again(id)).is(five)
			r.ran(five)
		})
	}
}

func TestASessionThatEndsWithItsServerLetsItsRequestGo(t *testing.T) {
	inboxScenario(t, "for the next invocation", func(t *testing.T, r *rig) {
		r.AnswerWithin = time.Second
		s, req := r.start(), as("1")
		req.Session = "connection"
		waiting := r.begin(t.Context(), s, req)
		check(t, s.Close(t.Context()))
		id := (<-waiting).fails(executor.ApprovalPending).err.Resume
		equal(t, "request", r.pending(r.start(), as("2")), id)
	})
}

func TestACallerGivesUpOnTimeWhileItsCallIsUndecided(t *testing.T) {
	inboxScenario(t, "after a server died under an identical one", func(t *testing.T, r *rig) {
		dead := r.start()
		r.begin(t.Context(), dead, as("1"))
		dead.die()
		req := as("2")
		req.GiveUpAt = time.Now().Add(time.Second)
		got := r.call(r.start(), req).fails(executor.ApprovalPending).within(time.Second)
		equal(t, "given up", got.err.GivenUp, true)
	})
}
