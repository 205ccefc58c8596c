package executor_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/executor"
)

func amountSchema(amount string) json.RawMessage {
	return json.RawMessage(`{"type":"object","properties":{"amount":` + amount + `}}`)
}

func TestValidity(t *testing.T) {
	inboxScenario(t, "a parameter's description is no part of it", func(_ *testing.T, r *rig) {
		r.Spec.InputSchema = amountSchema(`{"type":"number","description":"In euros."}`)
		id := r.pending(r.start(), pay(five))
		r.review(id, yes)
		r.Spec.InputSchema = amountSchema(`{"title":"Amount","description":"The sum, in euros.","type":"number"}`)
		r.call(r.start(), resuming(id, pay(five))).is(five)
	})
	for name, schemas := range map[string][2]string{
		"a property named description": {`{"properties":{"description":{"type":"string"}}}`, `{"properties":{}}`},
		"a key of a value":             {`{"enum":[5,{"title":"a"}]}`, `{"enum":[5,{"title":"b"}]}`},
	} {
		inboxScenario(t, name+" is part of it", func(_ *testing.T, r *rig) {
			r.Spec.InputSchema = amountSchema(`{"anyOf":[{"type":"number"},` + schemas[0] + `]}`)
			id := r.pending(r.start(), pay(five))
			r.review(id, yes)
			r.Spec.InputSchema = amountSchema(`{"anyOf":[{"type":"number"},` + schemas[1] + `]}`)
			r.call(r.start(), resuming(id, pay(five))).fails(executor.ApprovalDenied, "has changed")
		})
	}
	for name, after := range map[string]time.Duration{"running": 0, "done": time.Minute} {
		scenario(t, "another schema does not hide a call that is "+name, func(_ *testing.T, r *rig) {
			r.Takes = 12 * time.Second
			r.call(r.start(), pay(five)).fails(executor.ToolRunning)
			time.Sleep(after)
			r.Spec.InputSchema = amountSchema(`{"type":"number","maximum":100}`)
			r.call(r.start(), pay(five)).is(five)
			r.ran(five)
		})
	}
}
