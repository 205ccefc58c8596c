package executor_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
)

func blockBank(_ context.Context, call registry.Call) error {
	if call.Arguments.Values["to"] == "bank" {
		return executor.Block("Banks are paid by hand.")
	}
	return nil
}

func hideSecret(field, text string) string {
	if field == "pin" {
		return "***"
	}
	return strings.ReplaceAll(text, "hunter2", "***")
}

func TestGuards(t *testing.T) {
	scenario(t, "block before the port is asked, on their tools alone", func(t *testing.T, r *rig) {
		asked := r.port(0, yes)
		r.Guards = []executor.Guard{
			{Tools: []string{"pa*"}, Arguments: blockBank},
			{Tools: []string{"ping"},
				Arguments: func(context.Context, registry.Call) error { return executor.Block("") }},
		}
		s := r.start()
		r.call(s, pay(`{"amount":5,"to":"bank"}`)).fails(executor.GuardrailBlocked, "by hand")
		equal(t, "questions", len(asked()), 0)
		r.call(s, executor.Request{Tool: "ping"}).fails(executor.GuardrailBlocked, "did not run")
		r.call(s, pay(five)).is(five)
	})
	scenario(t, "rewrite a result in order", func(_ *testing.T, r *rig) {
		suffix := func(s string) executor.Guard {
			return executor.Guard{Result: func(_ context.Context, _ registry.Call,
				got registry.Result) (registry.Result, error) {
				return registry.Text(got.String() + s), nil
			}}
		}
		r.Guards = []executor.Guard{{Redact: hideSecret}, suffix(" 1"), suffix(" hunter2")}
		r.call(r.start(), pay(five)).is(five + " 1 ***")
	})
	for name, fault := range map[string]func() error{"an error": func() error { return errors.New("boom") },
		"a panic": func() error { panic("boom") }} {
		scenario(t, "block arguments on "+name, func(t *testing.T, r *rig) {
			r.Guards = []executor.Guard{{Arguments: func(context.Context, registry.Call) error { return fault() }}}
			r.call(r.start(), pay(five)).fails(executor.GuardrailBlocked).hides("boom")
			contains(t, r.logs.String(), "boom")
			r.ran()
		})
		scenario(t, "withhold a result on "+name, func(_ *testing.T, r *rig) {
			r.Spec.Idempotent, r.Spec.Retries = true, 1
			r.Guards = []executor.Guard{{Result: func(_ context.Context, _ registry.Call,
				got registry.Result) (registry.Result, error) {
				return got, fault()
			}}}
			r.call(r.start(), pay(five)).fails(executor.GuardrailBlocked, "pay ran").hides("boom").hides("amount")
			r.ran(five)
		})
	}
	scenario(t, "let nothing out past a redactor that panics", func(_ *testing.T, r *rig) {
		r.Guards = []executor.Guard{{Redact: func(string, string) string { panic("boom") }}}
		r.returns(registry.Text("hunter2"), nil)
		r.call(r.start(), pay(five)).fails(executor.GuardrailBlocked).hides("hunter2")
		r.returns(registry.Result{}, registry.Errorf("hunter2"))
		r.call(r.start(), pay(five)).fails(executor.ToolError, "withheld").hides("hunter2")
	})
	scenario(t, "ask when a confirm rule panics", func(_ *testing.T, r *rig) {
		r.Spec.Confirm = func(c registry.Call) bool { return c.Arguments.Values["to"].(string) != "friend" }
		s := r.start()
		r.call(s, pay(five)).fails(executor.ApprovalDenied)
		r.call(s, pay(`{"amount":5,"to":"friend"}`)).is(`{"amount":5,"to":"friend"}`)
	})
}

func TestRedaction(t *testing.T) {
	redacted := func(name string, test func(*testing.T, *rig)) {
		scenario(t, name, func(t *testing.T, r *rig) {
			r.Guards = []executor.Guard{{Redact: hideSecret}}
			test(t, r)
		})
	}
	for given, want := range map[string]string{
		`{"z":1.50, "a":"\u0068unter2!", "hunter2":"\u0041"}`: `{"z":1.50,"a":"***!","***":"\u0041"}`,
		`{"pin":[1,["2"]],"n":3,"in":{"pin":4,"n":5},"after":6}`: `{"pin":["***",["***"]],"n":3,` +
			`"in":{"pin":"***","n":5},"after":6}`,
		`[{},[],null,true,"",":","hunter2",{"pin":{}},"hunter2"]`: `[{},[],null,true,"",":","***",{"pin":{}},"***"]`,
		`"hunter2"`: `***`,
		`7`:         `7`,
	} {
		redacted("of "+given, func(_ *testing.T, r *rig) {
			r.returns(registry.Result{JSON: json.RawMessage(given)}, nil)
			r.call(r.start(), pay(five)).is(want)
		})
	}
	redacted("leaves arguments alone", func(_ *testing.T, r *rig) {
		r.call(r.start(), pay(`{"amount":5,"to":"hunter2"}`)).is(`{"amount":5,"to":"***"}`)
		r.ran(`{"amount":5,"to":"hunter2"}`)
	})
	redacted("comes before the cut", func(t *testing.T, r *rig) {
		r.returns(registry.Text(strings.Repeat("hunter2", 100)), nil)
		for r.MaxResultBytes = 100; r.MaxResultBytes < 107; r.MaxResultBytes++ {
			kept, _, _ := strings.Cut(r.call(r.start(), pay(five)).result.Text, "\n")
			equal(t, "unmasked text", strings.Trim(kept, "*"), "")
		}
	})
	redacted("covers files of text", func(t *testing.T, r *rig) {
		image := registry.Media{MIMEType: "image/png", Data: []byte("hunter2")}
		r.returns(registry.Result{Media: []registry.Media{image,
			{URI: "file:hunter2", MIMEType: "text/csv", Data: []byte("hunter2")}}}, nil)
		equal(t, "media", r.call(r.start(), pay(five)).result.Media,
			[]registry.Media{image, {URI: "file:***", MIMEType: "text/csv", Data: []byte("***")}})
	})
	redacted("covers errors, and their causes in both logs", func(t *testing.T, r *rig) {
		r.returns(registry.Result{}, registry.Errorf("bad key hunter2"))
		r.call(r.start(), pay(five)).fails(executor.ToolError, "bad key ***")
		r.returns(registry.Result{}, errors.New("bad key hunter2"))
		r.call(r.start(), pay(five)).fails(executor.ToolFailed)
		r.port(0, yes)
		r.call(r.start(), pay(five)).fails(executor.ToolFailed)
		_, entries := r.log()
		stored, _ := json.Marshal([]any{entries, r.requests()})
		equal(t, "masks", strings.Count(string(stored)+r.logs.String(), "bad key ***"), 5)
	})
	redacted("covers a reviewer's edit and reason", func(t *testing.T, r *rig) {
		d := edit(`{"amount":4,"to":"hunter2"}`)
		d.Reason = "use hunter2"
		r.port(0, d)
		contains(t, r.call(r.start(), pay(five)).result.String(), `"edited_arguments":{"amount":4,"to":"***"}`,
			"use ***")
		r.port(0, approval.Decision{Reason: "not hunter2"})
		r.call(r.start(), pay(five)).fails(executor.ApprovalDenied, "not ***")
	})
}
