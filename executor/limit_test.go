package executor_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/store"
)

var ping = executor.Request{Tool: "ping"}

func by(caller, run string, req executor.Request) executor.Request {
	req.Caller, req.RunID = caller, run
	return req
}

func TestMaxCalls(t *testing.T) {
	scenario(t, "counts a run's calls, over servers", func(_ *testing.T, r *rig) {
		r.Limits = []executor.Limit{{MaxCalls: 2}, {Tools: []string{"pay"}, MaxCalls: 1}}
		a, b := r.start(), r.start()
		r.call(a, by("bot", "1", pay(`{}`))).fails(executor.ToolArgsInvalid)
		r.call(a, by("bot", "1", pay(five))).is(five)
		r.call(b, by("bot", "1", pay(five))).fails(executor.RunLimitExceeded, "1 call", "max_calls")
		r.call(b, by("bot", "1", ping)).is("pong")
		r.call(a, by("bot", "1", ping)).fails(executor.RunLimitExceeded, "2 calls")

		r.call(a, by("bot", "2", ping)).is("pong")
		r.call(a, by("other", "1", ping)).is("pong")
		r.Name = "staging"
		r.call(r.start(), by("bot", "1", ping)).is("pong")
	})
	scenario(t, "lasts until the run has been idle for an hour", func(_ *testing.T, r *rig) {
		r.Limits = []executor.Limit{{Tools: []string{"pay"}, MaxCalls: 1}}
		s := r.start()
		r.call(s, by("bot", "1", pay(five))).is(five)
		time.Sleep(59 * time.Minute)
		r.call(s, by("bot", "1", ping)).is("pong")
		time.Sleep(59 * time.Minute)
		r.call(s, by("bot", "1", pay(five))).fails(executor.RunLimitExceeded)
		time.Sleep(time.Minute)
		r.call(s, by("bot", "1", pay(five))).is(five)
	})
	scenario(t, "without a run, starts afresh each hour", func(_ *testing.T, r *rig) {
		r.Limits, r.Store = []executor.Limit{{MaxCalls: 1}}, nil
		s := r.start()
		time.Sleep(59 * time.Minute)
		r.call(s, ping).is("pong")
		r.call(s, ping).fails(executor.RunLimitExceeded)
		time.Sleep(time.Minute)
		r.call(s, ping).is("pong")
	})
	scenario(t, "counts a slow call once, however often it is joined", func(_ *testing.T, r *rig) {
		r.Limits, r.Takes = []executor.Limit{{MaxCalls: 1}}, 20*time.Second
		s := r.start()
		r.call(s, pay(five)).fails(executor.ToolRunning)
		r.call(s, pay(five)).fails(executor.ToolRunning)
		r.call(s, pay(five)).is(five)
		r.call(s, pay(five)).fails(executor.RunLimitExceeded)
	})
	scenario(t, "is checked before the port is asked, and a denial counts for nothing", func(t *testing.T, r *rig) {
		r.Limits = []executor.Limit{{MaxCalls: 1}}
		asked := r.port(0, approval.Decision{})
		s := r.start()
		r.call(s, pay(five)).fails(executor.ApprovalDenied)
		r.call(s, ping).is("pong")
		r.call(s, pay(five)).fails(executor.RunLimitExceeded)
		equal(t, "questions", len(asked()), 1)
	})
}

func TestRate(t *testing.T) {
	scenario(t, "slides, and follows a caller across runs", func(_ *testing.T, r *rig) {
		r.Limits = []executor.Limit{{Rate: 2, Per: time.Minute}}
		s := r.start()
		r.call(s, by("bot", "1", ping)).is("pong")
		time.Sleep(45 * time.Second)
		r.call(s, by("bot", "2", ping)).is("pong")
		r.call(s, by("bot", "3", ping)).fails(executor.RunLimitExceeded, "Call again in 15s")
		r.call(s, by("other", "3", ping)).is("pong")
		time.Sleep(15 * time.Second)
		r.call(s, by("bot", "3", ping)).is("pong")
		r.call(s, by("bot", "3", ping)).fails(executor.RunLimitExceeded, "Call again in 45s")
	})
	inboxScenario(t, "refusing at the start leaves the approval held", func(t *testing.T, r *rig) {
		r.Limits = []executor.Limit{{Rate: 1, Per: time.Minute}}
		s := r.start()
		r.review(r.pending(s, pay(five)), yes)
		r.call(s, ping).is("pong")
		r.call(s, pay(five)).fails(executor.RunLimitExceeded)
		equal(t, "state", r.latest().State, store.Approved)
		time.Sleep(time.Minute)
		r.call(s, pay(five)).is(five)
		r.ran(five)
	})
}

func TestCaps(t *testing.T) {
	inboxScenario(t, "on a caller's open requests", func(_ *testing.T, r *rig) {
		r.AnswerWithin = time.Millisecond
		s := r.start()
		for i := range calls.MaxOpenRequests {
			r.pending(s, pay(fmt.Sprintf(`{"amount":%d}`, i)))
		}
		r.call(s, pay(`{"amount":-1}`)).fails(executor.RunLimitExceeded, "100").within(0)
		r.pending(s, pay(five))
	})
	scenario(t, "on calls in flight, which those left running count towards", func(_ *testing.T, r *rig) {
		r.MaxInFlight, r.Takes = 1, 12*time.Second
		s := r.start()
		first := r.begin(context.Background(), s, pay(five))
		r.call(s, ping).fails(executor.RunLimitExceeded, "in flight")
		(<-first).fails(executor.ToolRunning)
		r.call(s, ping).fails(executor.RunLimitExceeded)
		r.call(s, pay(five)).is(five)
	})
}
