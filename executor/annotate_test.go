package executor_test

import (
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/redact"
	"github.com/mcptools/mcp-tools/registry"
)

func TestTheReasonOfAnUneditedApproval(t *testing.T) {
	noted := approval.Decision{Approved: true, Reason: "Only this once."}
	inboxScenario(t, "from the inbox is in the answer", func(_ *testing.T, r *rig) {
		s := r.start()
		r.review(r.pending(s, pay(five)), noted)
		r.call(s, pay(five)).is(`{"result":{"amount":5},` +
			`"note":"The reviewer approved this call. Reason: Only this once."}`)
	})
	scenario(t, "from a program stands beside the answer", func(t *testing.T, r *rig) {
		r.port(0, noted)
		contains(t, r.call(r.start(), pay(five)).is(five).result.Note, "Only this once.")
		r.MaxResultBytes = len(five)
		equal(t, "note", r.call(r.start(), pay(five)).is(five).result.Note, "")
	})
	scenario(t, "follows an error", func(_ *testing.T, r *rig) {
		r.port(0, noted)
		r.returns(registry.Result{}, registry.Errorf("Too little."))
		r.call(r.start(), pay(five)).fails(executor.ToolError, "Only this once.")
	})
}

func TestNothingIsLostWithoutAWord(t *testing.T) {
	scenario(t, "a long error keeps its warning, within the limit", func(t *testing.T, r *rig) {
		r.port(0, yes)
		r.returns(registry.Result{}, registry.Errorf("%s", strings.Repeat("\x01\"", 1<<16)))
		got := r.call(r.start(), pay(five)).fails(executor.ToolError, "[truncated]", "its effect may have happened")
		if size := len(got.err.JSON()); size > executor.DefaultMaxResultBytes {
			t.Errorf("the error has %d bytes", size)
		}
	})
	scenario(t, "keys that are redacted alike stay apart", func(_ *testing.T, r *rig) {
		r.Guards = []executor.Guard{{Redact: redact.Kinds["email"]}}
		r.returns(registry.Result{JSON: []byte(`{"a@x.org":{"a@x.org":1},"b@x.org":2,"c@x.org":3}`)}, nil)
		r.call(r.start(), pay(five)).is(`{"[redacted]":{"[redacted]":1},"[redacted] (2)":2,"[redacted] (3)":3}`)
	})
	scenario(t, "media past the limit is named", func(t *testing.T, r *rig) {
		image := registry.Media{MIMEType: "image/png", Data: make([]byte, 20<<20)}
		r.returns(registry.Result{Text: "two", Media: []registry.Media{image, image}}, nil)
		got := r.call(r.start(), pay(five)).is("two").result
		equal(t, "attachments", len(got.Media), 1)
		contains(t, got.Note, "1 of the 2 attachments")
	})
}
