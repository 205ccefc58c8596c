package executor_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/store"
)

// hidesCards masks the word "card".
var hidesCards = executor.Guard{Redact: func(_, text string) string {
	return strings.ReplaceAll(text, "card", "####")
}}

// logged checks the log's outcomes, and returns its entries.
func (r *rig) logged(want string) []store.Entry {
	r.t.Helper()
	outcomes, entries := r.log()
	equal(r.t, "the log", outcomes, want)
	return entries
}

func neverSays(t *testing.T, value any, secret string) {
	t.Helper()
	encoded, err := json.Marshal(value)
	check(t, err)
	if strings.Contains(string(encoded), secret) {
		t.Fatalf("%s holds %q", encoded, secret)
	}
}

func TestEveryFailureIsLoggedWithItsMessage(t *testing.T) {
	blocks := executor.Guard{Arguments: func(context.Context, registry.Call) error {
		return executor.Block("Not today.")
	}}
	for _, c := range []struct {
		kind    executor.Kind
		arrange func(*rig)
		request executor.Request
		message string
	}{
		{executor.UnknownTool, func(*rig) {}, executor.Request{Tool: "pai"}, `"pai"`},
		{executor.ToolArgsInvalid, func(*rig) {}, pay(`{"amount":"much"}`), "amount"},
		{executor.GuardrailBlocked, func(r *rig) { r.Guards = []executor.Guard{blocks} }, pay(five), "Not today."},
		{executor.ToolError, func(r *rig) { r.returns(registry.Result{}, registry.Errorf("No funds.")) }, pay(five),
			"No funds."},
		{executor.ToolFailed, func(r *rig) { r.returns(registry.Result{}, errors.New("EOF")) }, pay(five), "failed"},
		{executor.ToolTimeout, func(r *rig) { r.Spec.Timeout, r.Takes = time.Second, time.Hour }, pay(five),
			"timed out"},
		{executor.ApprovalDenied, func(r *rig) { r.port(0, approval.Decision{Reason: "Too much."}) }, pay(five),
			"denied"},
	} {
		scenario(t, string(c.kind), func(t *testing.T, r *rig) {
			c.arrange(r)
			r.call(r.start(), c.request).fails(c.kind)
			entry := r.logged(string(c.kind))[0]
			equal(t, "tool", entry.Tool, c.request.Tool)
			contains(t, entry.Message, c.message)
		})
	}
	scenario(t, "an unknown tool's name is cut, and is no metric label", func(t *testing.T, r *rig) {
		observed := "none"
		r.Observe = func(e store.Entry) { observed = e.Tool }
		r.call(r.start(), executor.Request{Tool: strings.Repeat("x", 5000)}).fails(executor.UnknownTool)
		equal(t, "length", len(r.logged("unknown-tool")[0].Tool), 128)
		equal(t, "observed", observed, "")
	})
}

func TestLoggedArgumentsAndResults(t *testing.T) {
	const toCard = `{"amount":5,"to":"card"}`
	const masked = `{"amount":5,"to":"####"}`
	scenario(t, "are left out until asked for", func(t *testing.T, r *rig) {
		r.call(r.start(), pay(five)).is(five)
		entry := r.logged("ok")[0]
		equal(t, "logged", string(entry.Arguments)+string(entry.Result), "")
	})
	for name, takes := range map[string]time.Duration{"quick": 0, "slow": 10 * time.Second} {
		scenario(t, "of a "+name+" call are redacted", func(t *testing.T, r *rig) {
			r.Log, r.Takes = executor.LogOptions{Arguments: true, Results: true}, takes
			r.Guards = []executor.Guard{hidesCards}
			r.call(r.start(), pay(toCard))
			time.Sleep(takes)
			entry := r.logged("ok")[0]
			equal(t, "arguments", string(entry.Arguments), masked)
			equal(t, "result", string(entry.Result), masked)
			r.ran(toCard)
		})
		scenario(t, "of a "+name+" call are cut visibly, after redaction", func(t *testing.T, r *rig) {
			r.Log, r.Takes = executor.LogOptions{Arguments: true, Results: true}, takes
			r.Guards = []executor.Guard{hidesCards}
			r.call(r.start(), pay(fmt.Sprintf(`{"amount":5,"to":%q}`, strings.Repeat("card ", 5000))))
			time.Sleep(takes)
			entry := r.logged("ok")[0]
			contains(t, strings.Join(entry.Cut, " "), "arguments", "result")
			for _, value := range []json.RawMessage{entry.Arguments, entry.Result} {
				if !json.Valid(value) || len(value) > executor.MaxLoggedBytes || strings.Contains(string(value), "ca") {
					t.Fatalf("%d bytes were logged: %s", len(value), value)
				}
			}
		})
	}
	scenario(t, "that were refused are logged as they were sent", func(t *testing.T, r *rig) {
		r.Log.Arguments, r.Guards = true, []executor.Guard{hidesCards}
		s := r.start()
		r.call(s, pay(`{ "amount": "card" }`)).fails(executor.ToolArgsInvalid)
		r.call(s, pay(`{"amount": card`)).fails(executor.ToolArgsInvalid)
		entries := r.logged("tool-args-invalid tool-args-invalid")
		equal(t, "JSON", string(entries[0].Arguments), `{"amount":"####"}`)
		equal(t, "no JSON", string(entries[1].Arguments), `"{\"amount\": ####"`)
		neverSays(t, entries, "card")
	})
	inboxScenario(t, "of a request are masked, except for its reviewer", func(t *testing.T, r *rig) {
		announced := make(chan approval.Request, 1)
		r.Port = &approval.Inbox{Notify: func(_ context.Context, req approval.Request) { announced <- req }}
		r.Log.Results, r.Guards = true, []executor.Guard{hidesCards}
		s := r.start()
		id := r.pending(s, pay(toCard))
		equal(t, "announced", string((<-announced).Arguments), masked)
		equal(t, "reviewed", string(r.latest().Arguments), toCard)
		r.review(id, yes)
		r.call(s, pay(toCard)).is(masked)
		for _, entry := range r.logged("approved ok") {
			equal(t, "arguments", string(entry.Arguments), masked)
		}
		equal(t, "result", string(r.logged("approved ok")[1].Result), masked)
		r.ran(toCard)
	})
	inboxScenario(t, "of an edit are masked, even by a process that has no rules", func(t *testing.T, r *rig) {
		r.Guards = []executor.Guard{hidesCards}
		s := r.start()
		r.review(r.pending(s, pay(toCard)), edit(`{"amount":4,"to":"card 2"}`))
		r.call(s, pay(toCard))
		entries := r.logged("approved ok")
		equal(t, "when approved", string(entries[0].EditedArguments), `{"amount":4,"to":"[redacted]"}`)
		equal(t, "when run", string(entries[1].EditedArguments), `{"amount":4,"to":"#### 2"}`)
		r.ran(`{"amount":4,"to":"card 2"}`)
	})
	inboxScenario(t, "are not given away by a grant's condition", func(t *testing.T, r *rig) {
		r.Guards = []executor.Guard{hidesCards}
		r.Evaluate = func(string, registry.Call, *schema.Schema) (bool, error) { return true, nil }
		s, allowing := r.start(), yes
		allowing.Allow = &approval.Allowance{When: `args.to == "card"`}
		_, err := s.Review(t.Context(), r.pending(s, pay(toCard)), allowing)
		check(t, err)
		neverSays(t, r.logged("approved granted"), "card")
	})
}

func TestLapsesAreLoggedAtTheirTime(t *testing.T) {
	inboxScenario(t, "an expiry", func(t *testing.T, r *rig) {
		r.Expires = time.Minute
		s, asked := r.start(), time.Now()
		r.pending(s, pay(five))
		s.die()
		time.Sleep(time.Hour)
		check(t, r.start().Close(t.Context()))
		entry := r.logged("expired")[0]
		equal(t, "after", entry.Time.Sub(asked), time.Minute)
		contains(t, entry.Message, "did not run")
	})
	inboxScenario(t, "a crash, and who cleared it", func(t *testing.T, r *rig) {
		r.Takes, r.Spec.Timeout = time.Minute, time.Hour
		s := r.start()
		id := r.pending(s, pay(five))
		r.review(id, edit(`{"amount":4}`))
		r.call(s, pay(five)).fails(executor.ToolRunning)
		s.die()
		died := time.Now()
		time.Sleep(time.Hour)
		r.revoke(id)
		entries := r.logged("approved outcome-unknown cleared")
		if after := entries[1].Time.Sub(died); after < 0 || after > 10*time.Second {
			t.Fatalf("the crash is entered %s after it happened", after)
		}
		equal(t, "cleared by", entries[2].DecidedBy, "ops")
		equal(t, "the edit of who cleared it", string(entries[2].EditedArguments), "")
	})
}

func TestStrictLog(t *testing.T) {
	// seesItsStart makes the tool report the last outcome that the store has.
	seesItsStart := func(r *rig) {
		r.Log = executor.LogOptions{Strict: true, Arguments: true}
		r.Spec.Handler = func(ctx context.Context, _ schema.Arguments) (registry.Result, error) {
			entries, err := r.Store.Log(ctx, store.LogFilter{})
			if err != nil || len(entries) == 0 {
				return registry.Result{}, err
			}
			last := entries[len(entries)-1]
			return registry.Result{Text: last.Outcome + " " + string(last.Arguments)}, nil
		}
	}
	scenario(t, "enters a start before the tool runs", func(t *testing.T, r *rig) {
		seesItsStart(r)
		r.call(r.start(), pay(five)).is("started " + five)
		entries := r.logged("started ok")
		equal(t, "call", entries[0].CallID, entries[1].CallID)
	})
	inboxScenario(t, "enters an approved and a granted start", func(_ *testing.T, r *rig) {
		seesItsStart(r)
		s, allowing := r.start(), yes
		allowing.Allow = &approval.Allowance{}
		r.review(r.pending(s, pay(five)), allowing)
		r.call(s, pay(five)).is("started " + five)
		r.call(s, pay(`{"amount":6}`)).is(`started {"amount":6}`)
	})
	for name, health := range map[string]int32{"full": full, "down": down, "stuck": stuck} {
		scenario(t, "starts only what is read-only while the store is "+name, func(_ *testing.T, r *rig) {
			r.Log.Strict, r.Spec.Idempotent = true, true
			s := r.start()
			r.db.set(health)
			r.call(s, pay(five)).fails(executor.InternalError, "started nothing")
			r.call(s, executor.Request{Tool: "ping"}).is("pong")
			r.ran()
			r.db.set(healthy)
		})
	}
	scenario(t, "enters no start for a call over its limit", func(t *testing.T, r *rig) {
		r.Log.Strict, r.Limits = true, []executor.Limit{{MaxCalls: 1}}
		s := r.start()
		r.call(s, pay(five)).is(five)
		r.logged("started ok")
		r.call(s, pay(five)).fails(executor.RunLimitExceeded)
		contains(t, r.logged("started ok run-limit-exceeded")[2].Message, "max_calls")
	})
	scenario(t, "needs a store", func(t *testing.T, r *rig) {
		_, err := executor.New(r.tools(), executor.Options{Log: executor.LogOptions{Strict: true}})
		contains(t, fmt.Sprint(err), "needs a Store")
	})
}

func TestAToolLearnsWhoApproved(t *testing.T) {
	inboxScenario(t, "in person or by a grant", func(_ *testing.T, r *rig) {
		r.Spec.Handler = func(ctx context.Context, _ schema.Arguments) (registry.Result, error) {
			call := registry.CallFrom(ctx)
			return registry.Result{Text: strings.Join(call.ApprovedBy, "+")}, nil
		}
		s, allowing := r.start(), yes
		allowing.Allow = &approval.Allowance{}
		r.review(r.pending(s, pay(five)), allowing)
		r.call(s, pay(five)).is("finance")
		r.call(s, pay(`{"amount":6}`)).is("finance")
	})
}
