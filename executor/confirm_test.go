package executor_test

import (
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/store"
)

func TestPort(t *testing.T) {
	scenario(t, "approves what the tool then gets", func(t *testing.T, r *rig) {
		asked := r.port(0, yes)
		r.call(r.start(), by("bot", "1", pay(`{"amount":"5"}`))).is(five).within(0)
		outcomes, entries := r.log()
		equal(t, "log", outcomes, "approved ok")
		req := asked()[0]
		equal(t, "questions", asked(), []approval.Request{{
			ID: r.latest().ID, CallID: entries[1].CallID, RunID: "1", Caller: "bot", Tool: "pay",
			Arguments: json.RawMessage(five), Schema: r.Spec.InputSchema, CreatedAt: req.CreatedAt,
			Description: "Pay a bill.", Effect: "pay",
			Reasons:      []approval.Reason{{Rule: "confirm"}},
			Requirements: []approval.Requirement{{Reason: approval.Reason{Rule: "confirm"}, Quorum: 1}},
			Votes:        []approval.Vote{},
			Events:       []approval.Event{{Kind: approval.Asked, Time: req.CreatedAt, By: "bot"}},
		}})
	})
	scenario(t, "denies with a reason", func(_ *testing.T, r *rig) {
		r.port(0, approval.Decision{Reason: "over budget", EditedArguments: json.RawMessage(`{"amount":4}`)})
		r.call(r.start(), pay(five)).fails(executor.ApprovalDenied, "over budget").hides("edited")
		r.ran()
	})
	scenario(t, "denies by its absence", func(_ *testing.T, r *rig) {
		r.Spec.Confirm = registry.Always
		r.call(r.start(), pay(five)).fails(executor.ApprovalDenied, "no approval port")
		r.ran()
	})
	for cause, port := range map[string]approval.Func{
		"boom": func(context.Context, approval.Request) (approval.Decision, error) {
			return yes, errors.New("boom")
		},
		"panic: boom": func(context.Context, approval.Request) (approval.Decision, error) { panic("boom") },
		"ended its goroutine": func(context.Context, approval.Request) (_ approval.Decision, _ error) {
			runtime.Goexit()
			return
		},
	} {
		scenario(t, "approves nothing after "+cause, func(t *testing.T, r *rig) {
			r.Spec.Confirm, r.Port = registry.Always, port
			r.call(r.start(), pay(five)).fails(executor.InternalError, "did not run").hides(cause)
			contains(t, r.logs.String(), cause)
			r.ran()
			r.port(0, yes)
			r.call(r.start(), pay(five)).is(five)
		})
	}
	scenario(t, "is stopped by a revocation, and its late yes ignored", func(t *testing.T, r *rig) {
		r.Spec.Confirm = registry.Always
		r.Port = approval.Func(func(ctx context.Context, _ approval.Request) (approval.Decision, error) {
			<-ctx.Done()
			return yes, nil
		})
		waiting := r.begin(t.Context(), r.start(), pay(five))
		r.revoke(r.latest().ID)
		(<-waiting).fails(executor.ApprovalDenied, "revoked")
		equal(t, "state", r.latest().State, store.Revoked)
		r.ran()
	})
	inboxScenario(t, "the inbox announces a request once, off the call's path", func(t *testing.T, r *rig) {
		announced := make(chan string, 10)
		r.Port = &approval.Inbox{Notify: func(ctx context.Context, req approval.Request) {
			announced <- req.ID
			<-ctx.Done()
		}}
		s := r.start()
		id := r.pending(s, pay(five))
		r.pending(s, pay(five))
		equal(t, "announcements", len(announced), 1)
		equal(t, "id", <-announced, id)
	})
}

func TestEdit(t *testing.T) {
	scenario(t, "replaces the arguments whole, and the model is told", func(t *testing.T, r *rig) {
		asked := r.port(0, edit(`{"amount":4}`))
		text := r.call(r.start(), pay(`{"amount":5,"to":"acme"}`)).result.JSON
		contains(t, string(text), `{"result":{"amount":4},"edited_arguments":{"amount":4},"note":"The reviewer edited`)
		equal(t, "questions", len(asked()), 1)
		r.ran(`{"amount":4}`)
	})
	scenario(t, "counts even if it only reorders a free-form object", func(_ *testing.T, r *rig) {
		r.Spec.InputSchema = json.RawMessage(`{"properties":{"sort":{"type":"object"}}}`)
		r.port(0, edit(`{"sort":{"b":1,"a":1}}`))
		r.call(r.start(), pay(`{"sort":{"a":1,"b":1}}`))
		r.ran(`{"sort":{"b":1,"a":1}}`)
	})
	scenario(t, "is validated", func(_ *testing.T, r *rig) {
		r.port(0, edit(`{"to":"acme"}`))
		r.call(r.start(), pay(five)).fails(executor.ToolArgsInvalid, "reviewer edited", "amount")
		r.ran()
	})
	inboxScenario(t, "is guarded", func(t *testing.T, r *rig) {
		r.Guards = []executor.Guard{{Arguments: blockBank}}
		s := r.start()
		r.review(r.pending(s, pay(five)), edit(`{"amount":5,"to":"bank"}`))
		r.call(s, pay(five)).fails(executor.GuardrailBlocked, "by hand", "reviewer edited")
		equal(t, "open", r.latest().State.Open(), false)
		r.ran()
	})
	scenario(t, "is mentioned by an error that follows it", func(_ *testing.T, r *rig) {
		r.port(0, edit(`{"amount":4}`))
		r.returns(registry.Result{}, registry.Errorf("Too little."))
		r.call(r.start(), pay(five)).fails(executor.ToolError, "Too little.", "reviewer edited")
	})
	scenario(t, "is not lost when the result is cut", func(t *testing.T, r *rig) {
		r.port(0, edit(`{"amount":4}`))
		r.returns(registry.Text(strings.Repeat("x", 1<<20)), nil)
		got := r.call(r.start(), pay(five)).result
		contains(t, got.String(), `"truncated":true`, `"edited_arguments":{"amount":4}`)
		equal(t, "JSON", json.Valid(got.JSON), true)
	})
	inboxScenario(t, "is collected with the original arguments, however slow", func(t *testing.T, r *rig) {
		r.Takes = 12 * time.Second
		s := r.start()
		r.review(r.pending(s, pay(five)), edit(`{"amount":4}`))
		r.pending(s, pay(`{"amount":4}`)) // Nobody approved that call.
		r.call(s, pay(five)).fails(executor.ToolRunning)
		contains(t, r.call(r.start(), pay(five)).result.String(), `"edited_arguments":{"amount":4}`)
		r.ran(`{"amount":4}`)
	})
}
