package executor_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
)

var bothHelpers = []executor.HelperTool{executor.WaitForCall, executor.ReadResult}

func waitFor(id string) executor.Request {
	return executor.Request{Tool: "wait_for_call", Arguments: fmt.Appendf(nil, `{"id":%q}`, id)}
}

func TestWaitForCall(t *testing.T) {
	inboxScenario(t, "waits out a review on any replica", func(t *testing.T, r *rig) {
		r.HelperTools = bothHelpers
		first, second := r.start(), r.start()
		id := r.pending(first, pay(five))
		r.call(second, waitFor(id)).fails(executor.ApprovalPending, "pay has not run", "wait_for_call with id "+id)
		waiting := r.begin(t.Context(), second, waitFor(id))
		r.review(id, yes)
		(<-waiting).is(five)
		r.call(first, waitFor(id)).is(five)
		r.ran(five)
		_, entries := r.log()
		for _, entry := range entries {
			equal(t, "the logged tool", entry.Tool, "pay")
		}
	})

	scenario(t, "waits for a slow tool, under no rule of its own", func(_ *testing.T, r *rig) {
		r.HelperTools, r.Takes = bothHelpers, 20*time.Second
		r.Limits = []executor.Limit{{Tools: []string{"*"}, MaxCalls: 1}}
		r.Confirms = []executor.Confirm{{Except: []string{"pay"}, When: registry.Always}}
		r.Guards = []executor.Guard{{
			Except:    []string{"pay"},
			Arguments: func(context.Context, registry.Call) error { return executor.Block("No.") },
		}}
		s := r.start()
		id := r.call(s, pay(five)).fails(executor.ToolRunning, "wait_for_call").err.Resume
		r.call(s, waitFor(id)).fails(executor.ToolRunning, id)
		r.call(s, waitFor(id)).is(five)
		r.ran(five)
	})

	inboxScenario(t, "tells of a denial", func(_ *testing.T, r *rig) {
		r.HelperTools = bothHelpers
		s := r.start()
		id := r.pending(s, pay(five))
		r.review(id, approval.Decision{Reason: "Not today."})
		r.call(s, waitFor(id)).fails(executor.ApprovalDenied, "pay did not run", "Not today.")
		r.ran()
	})

	inboxScenario(t, "leaves the call under the rules in force", func(t *testing.T, r *rig) {
		r.HelperTools = bothHelpers
		s := r.start()
		id := r.pending(s, pay(five))
		r.review(id, yes)
		r.Guards = []executor.Guard{{
			Arguments: func(context.Context, registry.Call) error { return executor.Block("Closed.") },
		}}
		_, err := s.Reload(r.tools(), r.Options)
		check(t, err)
		r.call(s, waitFor(id)).fails(executor.GuardrailBlocked, "Closed.")
		r.ran()
	})

	inboxScenario(t, "knows only the caller's own calls", func(t *testing.T, r *rig) {
		r.HelperTools = bothHelpers
		s := r.start()
		id := r.pending(s, pay(five))
		r.review(id, yes)
		unknown := r.call(s, waitFor("nothing")).fails(executor.OutcomeUnknown, "Check the id").err.Message
		for _, req := range strangers(waitFor(id)) {
			equal(t, "the answer", r.call(s, req).fails(executor.OutcomeUnknown).err.Message, unknown)
		}
		r.call(s, waitFor("")).fails(executor.OutcomeUnknown)
		r.call(s, executor.Request{Tool: "wait_for_call", Arguments: json.RawMessage(`{}`)}).
			fails(executor.ToolArgsInvalid, "id")
		r.ran()
	})

	inboxScenario(t, "is neither named nor there unless asked for", func(_ *testing.T, r *rig) {
		r.HelperTools = []executor.HelperTool{executor.ReadResult}
		s := r.start()
		id := r.call(s, pay(five)).fails(executor.ApprovalPending, "the same arguments").hides("wait_for").err.Resume
		r.call(s, waitFor(id)).fails(executor.UnknownTool)
	})
}

// strangers returns req as another caller, another run, and a caller that has lost its tools would send it.
func strangers(req executor.Request) []executor.Request {
	restricted := req
	restricted.MayUse = func(string) bool { return false }
	return []executor.Request{by("other", "", req), by("", "other", req), restricted}
}

func TestHelperToolsAreChecked(t *testing.T) {
	scenario(t, "at the start", func(t *testing.T, r *rig) {
		r.Spec.Name = "read_result"
		for want, helpers := range map[string][]executor.HelperTool{
			"has the name of a registered tool": {executor.ReadResult},
			`there is no helper tool "wait"`:    {"wait"},
			"is listed twice":                   {executor.WaitForCall, executor.WaitForCall},
		} {
			_, err := executor.New(r.tools(), executor.Options{HelperTools: helpers})
			contains(t, fmt.Sprint(err), want)
		}
		r.call(r.start(), executor.Request{Tool: "read_result", Arguments: json.RawMessage(five)}).is(five)
	})
}
