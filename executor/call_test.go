package executor_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/store"
)

func TestResolveAndValidate(t *testing.T) {
	scenario(t, "the tool gets repaired arguments with their digits", func(_ *testing.T, r *rig) {
		r.call(r.start(), pay(`{"to":null, "amount":"12345678901234567890.10"}`)).
			is(`{"amount":12345678901234567890.10}`)
	})
	scenario(t, "every problem is listed, and no value", func(_ *testing.T, r *rig) {
		s := r.start()
		r.call(s, pay(`{"amount":"hunter2","to":1}`)).fails(executor.ToolArgsInvalid, "amount", "to").hides("hunter2")
		r.call(s, pay(`{"amount":1,"amount":2}`)).fails(executor.ToolArgsInvalid)
		r.call(s, pay(`{`)).fails(executor.ToolArgsInvalid)
		r.ran()
	})
	scenario(t, "a tool's own check comes before approval", func(t *testing.T, r *rig) {
		asked := r.port(0, yes)
		r.Spec.Check = func(args schema.Arguments) error {
			return errors.New(args.Values["to"].(string) + " is closed")
		}
		s := r.start()
		r.call(s, pay(`{"amount":5,"to":"bank"}`)).fails(executor.ToolArgsInvalid, "bank is closed")
		r.call(s, pay(five)).fails(executor.InternalError).hides("panic")
		equal(t, "questions", len(asked()), 0)
	})
	scenario(t, "a tool off target is neither listed nor callable", func(t *testing.T, r *rig) {
		r.Spec.Targets = []string{"ops"}
		s := r.start()
		equal(t, "tools", len(s.Tools()), 1)
		r.call(s, pay(five)).fails(executor.UnknownTool)
		r.call(s, executor.Request{Tool: strings.Repeat("x", 1000)}).fails(executor.UnknownTool).
			hides(strings.Repeat("x", 100))
		r.Target = "ops"
		r.call(r.start(), pay(five)).is(five)
	})
}

func TestFailures(t *testing.T) {
	scenario(t, "a deliberate error reaches the model", func(t *testing.T, r *rig) {
		r.returns(registry.Result{}, fmt.Errorf("wrapped: %w", registry.Errorf("No <%q>.", "bill")))
		a := r.call(r.start(), pay(five)).fails(executor.ToolError)
		equal(t, "text", string(a.err.JSON()), `{"error":{"kind":"tool-error","message":"No <\"bill\">."}}`)
	})
	for cause, handler := range map[string]registry.Handler{
		"no route to db7": func(context.Context, schema.Arguments) (registry.Result, error) {
			return registry.Result{}, errors.New("no route to db7")
		},
		"panic: boom": func(context.Context, schema.Arguments) (registry.Result, error) { panic("boom") },
		"ended its goroutine": func(context.Context, schema.Arguments) (_ registry.Result, _ error) {
			runtime.Goexit()
			return
		},
		"is not JSON": func(context.Context, schema.Arguments) (registry.Result, error) {
			return registry.Result{JSON: []byte("{")}, nil
		},
	} {
		scenario(t, "only the log says "+cause, func(t *testing.T, r *rig) {
			r.Spec.Handler = handler
			a := r.call(r.start(), pay(five))
			_, entries := r.log()
			a.fails(executor.ToolFailed, "pay", entries[0].CallID).hides(cause)
			contains(t, entries[0].Cause, cause)
			contains(t, r.logs.String(), cause)
		})
	}
	scenario(t, "a timeout stops the tool", func(t *testing.T, r *rig) {
		r.Takes, r.Spec.Timeout = time.Hour, 2*time.Second
		r.call(r.start(), pay(five)).fails(executor.ToolTimeout, "2s").within(2 * time.Second)
		equal(t, "stopped", r.stopped.Load(), 1)
	})
	scenario(t, "a tool that ignores its timeout is left behind", func(_ *testing.T, r *rig) {
		r.Spec.Timeout = 2 * time.Second
		r.Spec.Handler = func(_ context.Context, args schema.Arguments) (registry.Result, error) {
			return r.handle(context.Background(), args)
		}
		r.Takes, r.Spec.Idempotent, r.Spec.Retries = time.Minute, true, 1
		r.call(r.start(), pay(five)).fails(executor.ToolTimeout).within(3 * time.Second)
		time.Sleep(time.Hour)
		r.ran(five)
	})
}

func TestKinds(t *testing.T) {
	for _, kind := range []executor.Kind{
		"tool-args-invalid", "tool-error", "approval-denied", "guardrail-blocked", "run-limit-exceeded",
		"approval-pending", "tool-running", "outcome-unknown",
	} {
		equal(t, string(kind)+" is raised", kind.Raised(), false)
		equal(t, string(kind)+" calls again", kind.CallAgain(), kind == "approval-pending" || kind == "tool-running")
	}
	for _, kind := range []executor.Kind{"tool-failed", "tool-timeout", "internal-error"} {
		equal(t, string(kind)+" is raised", kind.Raised(), true)
	}
}

func TestRetries(t *testing.T) {
	retried := func(name string, test func(*testing.T, *rig)) {
		scenario(t, name, func(t *testing.T, r *rig) {
			r.Spec.Idempotent, r.Spec.Retries = true, 2
			test(t, r)
		})
	}
	retried("are one call, with a pause between", func(t *testing.T, r *rig) {
		var ids []string
		r.Limits = []executor.Limit{{MaxCalls: 1}}
		r.Spec.Handler = func(ctx context.Context, _ schema.Arguments) (registry.Result, error) {
			if ids = append(ids, registry.CallFrom(ctx).ID); len(ids) < 3 {
				return registry.Result{}, errors.New("flaky")
			}
			return registry.Text("ok"), nil
		}
		a := r.call(r.start(), pay(five)).is("ok").within(300 * time.Millisecond)
		equal(t, "paused", a.took >= 150*time.Millisecond, true)
		equal(t, "call ids", ids, []string{ids[0], ids[0], ids[0]})
	})
	retried("give each attempt its own timeout, and end", func(_ *testing.T, r *rig) {
		r.Takes, r.Spec.Timeout = time.Hour, time.Second
		r.call(r.start(), pay(five)).fails(executor.ToolTimeout)
		r.ran(five, five, five)
	})
	retried("skip a deliberate error", func(_ *testing.T, r *rig) {
		r.returns(registry.Result{}, registry.Errorf("No."))
		r.call(r.start(), pay(five)).fails(executor.ToolError)
		r.ran(five)
	})
	retried("wait as long as a deliberate error asks", func(t *testing.T, r *rig) {
		r.AnswerWithin, r.Spec.Timeout = executor.HoldOpen, time.Second
		r.returns(registry.Result{}, registry.RetryAfter(registry.Errorf("Slow down."), 20*time.Second))
		a := r.call(r.start(), pay(five)).fails(executor.ToolError, "Slow down.").within(41 * time.Second)
		equal(t, "waited", a.took >= 40*time.Second, true)
		r.ran(five, five, five)
	})
	retried("do not wait beyond the bound", func(_ *testing.T, r *rig) {
		r.returns(registry.Result{}, registry.RetryAfter(errors.New("down"), registry.MaxRetryAfter+1))
		r.call(r.start(), pay(five)).fails(executor.ToolFailed).within(0)
		r.ran(five)
	})
	retried("stop waiting for a caller that has gone", func(t *testing.T, r *rig) {
		r.returns(registry.Result{}, registry.RetryAfter(errors.New("down"), 5*time.Second))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		r.callIn(ctx, r.start(), pay(five)).fails(executor.Cancelled)
		time.Sleep(time.Minute)
		r.ran(five)
	})
	retried("skip a confirm tool that asks for one", func(_ *testing.T, r *rig) {
		r.port(0, yes)
		r.returns(registry.Result{}, registry.RetryAfter(registry.Errorf("Slow down."), 0))
		r.call(r.start(), pay(five)).fails(executor.ToolError, "Slow down.")
		r.ran(five)
	})
	retried("skip a confirm tool", func(_ *testing.T, r *rig) {
		r.port(0, yes)
		r.returns(registry.Result{}, errors.New("flaky"))
		r.call(r.start(), pay(five)).fails(executor.ToolFailed, "effect may have happened")
		r.ran(five)
	})
}

func TestResults(t *testing.T) {
	for want, result := range map[string]registry.Result{
		`{"a":[1.0,"<b>"]}`: {JSON: json.RawMessage("{ \"a\": [1.0, \"<b>\"] }\n")},
		"plain":             {JSON: json.RawMessage(`"plain"`)},
		"null":              {JSON: json.RawMessage(`null`)},
		"a\uFFFDb":          {Text: "a\xffb"},
		"":                  {},
	} {
		scenario(t, "direct and stored agree on "+want, func(_ *testing.T, r *rig) {
			r.returns(result, nil)
			r.call(r.start(), pay(five)).is(want)
			r.port(0, yes)
			r.call(r.start(), pay(five)).is(want)
		})
	}
	scenario(t, "a long one is cut visibly, between characters", func(t *testing.T, r *rig) {
		long := `{"amount":5,"to":"` + strings.Repeat("é", 100) + `"}`
		r.returns(registry.Text(long), nil)
		for r.MaxResultBytes = 100; r.MaxResultBytes < 102; r.MaxResultBytes++ {
			got := r.call(r.start(), pay(long)).result
			if !got.Truncated || got.JSON != nil || len(got.Text) > r.MaxResultBytes || !utf8.ValidString(got.Text) {
				t.Errorf("got %+v", got)
			}
			contains(t, got.Text, `{"amount":5`, "[truncated")
		}
		r.MaxResultBytes = len(long)
		r.call(r.start(), pay(long)).is(long)
	})
	scenario(t, "a long error is cut too", func(t *testing.T, r *rig) {
		r.returns(registry.Result{}, registry.Errorf("%s", strings.Repeat("x", 1<<20)))
		a := r.call(r.start(), pay(five)).fails(executor.ToolError, "[truncated")
		equal(t, "fits", len(a.err.JSON()) <= executor.DefaultMaxResultBytes, true)
	})
}

func TestWhatAToolSees(t *testing.T) {
	scenario(t, "its call, and a way to report progress", func(t *testing.T, r *rig) {
		r.Guards = []executor.Guard{{Redact: hideSecret}}
		r.Spec.Handler = func(ctx context.Context, _ schema.Arguments) (registry.Result, error) {
			registry.ReportProgress(ctx, registry.Progress{Done: 1, Message: "using hunter2"})
			time.Sleep(10 * time.Second)
			registry.ReportProgress(ctx, registry.Progress{Done: 2, Message: "the caller has its answer"})
			call := registry.CallFrom(ctx)
			return registry.Text(call.Tool + " " + call.Caller + " " + call.RunID), nil
		}
		var reports []registry.Progress
		s, req := r.start(), pay(five)
		req.Caller, req.RunID, req.Progress = "bot", "run7", func(p registry.Progress) { reports = append(reports, p) }
		r.call(s, req).fails(executor.ToolRunning)
		r.call(s, req).is("pay bot run7")
		equal(t, "reports", reports, []registry.Progress{{Done: 1, Message: "using ***"}})
	})
	scenario(t, "an id that no redactor takes for a card", func(t *testing.T, r *rig) {
		s := r.start()
		cardLength := regexp.MustCompile(`\d{13}`)
		for range 1000 {
			equal(t, "digits in an id", cardLength.FindString(s.Serve(t.Context(), executor.Request{}).CallID), "")
		}
	})
}

func TestCallLog(t *testing.T) {
	scenario(t, "has one entry a call, without arguments", func(t *testing.T, r *rig) {
		var observed []string
		r.Takes, r.Observe = 12*time.Second, func(e store.Entry) { observed = append(observed, e.Tool+":"+e.Outcome) }
		s := r.start()
		r.call(s, pay(five)).fails(executor.ToolRunning)
		r.call(s, pay(five)).is(five)
		r.call(s, pay(`{}`))
		r.call(s, executor.Request{Tool: "nope"})
		outcomes, entries := r.log()
		equal(t, "log", outcomes, "ok tool-args-invalid unknown-tool")
		equal(t, "duration", entries[0].DurationMS, 12_000)
		equal(t, "arguments", entries[0].Arguments, nil)
		equal(t, "observed", observed, []string{"pay:tool-running", "pay:ok", "pay:tool-args-invalid", ":unknown-tool"})
	})
	scenario(t, "counts and reports what it loses", func(t *testing.T, r *rig) {
		s := r.start()
		r.db.set(full)
		r.call(s, pay(five)).is(five)
		time.Sleep(time.Second)
		equal(t, "lost", s.LostLogEntries(), 1)
		contains(t, r.logs.String(), "entries were lost", errDisk.Error())
	})
}

func TestNewRefusesOptionsThatProtectNothing(t *testing.T) {
	for want, opts := range map[string]executor.Options{
		`"pya" matches no tool`: {Guards: []executor.Guard{{Tools: []string{"pya"}}}},
		`"[" matches no tool`:   {Limits: []executor.Limit{{Tools: []string{"["}, MaxCalls: 1}}},
		"needs a period":        {Limits: []executor.Limit{{Rate: 1}}},
		"cannot be negative":    {Expires: -1},
	} {
		_, err := executor.New(registry.New(), opts)
		contains(t, fmt.Sprint(err), want)
	}
}

// BenchmarkCall measures the pipeline around a tool that does nothing:
// validation, a guard and a limit.
func BenchmarkCall(b *testing.B) {
	tools := registry.New()
	check(b, tools.Add(registry.Spec{
		Name: "pay", Description: "Pay a bill.",
		InputSchema: json.RawMessage(`{"type":"object","required":["amount","to"],` +
			`"properties":{"amount":{"type":"number","minimum":0},"to":{"type":"string"}}}`),
		Handler: func(context.Context, schema.Arguments) (registry.Result, error) {
			return registry.Text("paid"), nil
		},
	}))
	e, err := executor.New(tools, executor.Options{Guards: []executor.Guard{{Arguments: blockBank}},
		Limits: []executor.Limit{{MaxCalls: 1 << 30}}})
	check(b, err)
	defer e.Close(context.Background())
	req := pay(`{"amount":120.5,"to":"acme"}`)
	req.Session = "benchmark"
	b.ReportAllocs()
	for b.Loop() {
		if _, err := e.Call(b.Context(), req); err != nil {
			b.Fatal(err)
		}
	}
}
