package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// A HelperTool is the name of a tool that the executor answers itself. It only goes on with a call that the
// same caller has made, and that has met the rules, so no guard, confirmation, limit or budget applies to it.
type HelperTool string

// The helper tools.
const (
	// WaitForCall takes a resume token as its argument id, for a model whose client cannot send one.
	WaitForCall HelperTool = "wait_for_call"
	// ReadResult gives further parts of a result that was cut. Up to [MaxKeptBytes] of each are then
	// kept in the store for an hour.
	ReadResult HelperTool = "read_result"
)

// Tool returns the helper's declaration, which has no handler, or nil if there is no such helper.
func (h HelperTool) Tool() *registry.Tool { return helperTools()[h] }

var helperTools = sync.OnceValue(func() map[HelperTool]*registry.Tool {
	const id = `"id":{"type":"string","description":"The id that the answer named."}`
	const offset = `"offset":{"type":"integer","minimum":0,"maximum":2000000000,"default":0,` +
		`"description":"The offset that the answer named."}`
	declare := func(spec registry.Spec, properties string) *registry.Tool {
		spec.InputSchema = json.RawMessage(`{"type":"object","properties":{` + properties + `},"required":["id"]}`)
		input, _ := schema.Compile(spec.InputSchema) // The text is ours.
		return &registry.Tool{Spec: spec, Input: input}
	}
	return map[HelperTool]*registry.Tool{
		WaitForCall: declare(registry.Spec{
			Name: string(WaitForCall), Idempotent: true,
			Description: "Keep waiting for a call that answered approval-pending or tool-running, and get its " +
				"outcome. Repeat this for as long as the answer says so. The call never runs twice.",
		}, id),
		ReadResult: declare(registry.Spec{
			Name: string(ReadResult), ReadOnly: true,
			Description: "Read the next part of a result that was cut, without running its tool again. " +
				"Each part names the offset of the next, except the last.",
		}, id+","+offset),
	}
})

// IsHelper reports whether name is one of the [Options.HelperTools] in force.
func (e *Executor) IsHelper(name string) bool {
	helper := HelperTool(name)
	return (helper == WaitForCall || helper == ReadResult) && e.currentCatalog().offers(helper)
}

func (c *catalog) offers(h HelperTool) bool { return slices.Contains(c.HelperTools, h) }

func checkHelpers(reg *registry.Registry, helpers []HelperTool) error {
	for i, h := range helpers {
		_, taken := reg.Lookup(string(h))
		switch {
		case h.Tool() == nil:
			return fmt.Errorf("there is no helper tool %q; there are %s and %s", h, WaitForCall, ReadResult)
		case taken:
			return fmt.Errorf("the helper tool %q has the name of a registered tool; rename that one", h)
		case slices.Contains(helpers[:i], h):
			return fmt.Errorf("the helper tool %q is listed twice", h)
		}
	}
	return nil
}

// help answers a request for a helper tool, or makes it the resume that it stands for.
func (w *wait) help(ctx context.Context) {
	c := w.call
	if c.plan.helper == WaitForCall && c.req.Resume != "" {
		w.waitForCall(ctx, c.req.Resume)
		return
	}
	if refusal := c.prepare(ctx); refusal != nil {
		w.fail(refusal)
		return
	}
	var args struct {
		ID string `json:"id"`
		// Offset is a float because 1e3 is an integer in JSON Schema.
		Offset float64 `json:"offset"`
	}
	_ = json.Unmarshal(c.Arguments.JSON, &args) // They fit the schema.
	if c.plan.helper == WaitForCall {
		w.waitForCall(ctx, args.ID)
	} else {
		w.readResult(ctx, args.ID, int(args.Offset))
	}
}

// waitForCall turns the request into one that bears id as its resume token, for that call's tool.
func (w *wait) waitForCall(ctx context.Context, id string) {
	c := w.call
	step, cancel := c.stepContext(ctx)
	defer cancel()
	found, err := c.e.store.CallOf(step, c.owner(), id)
	switch {
	case errors.Is(err, calls.ErrNotFound), err == nil && !found.Damaged && !c.mayUse(found.Tool):
		w.fail(newError(OutcomeUnknown, "There is no record of a call with that id for this caller and run. "+
			"Check the id. If it is right, check whether the call took effect before you make it again."))
	case err != nil:
		w.failOnStore(ctx, err)
	case found.Damaged:
		w.fail(c.damagedError(found))
	default:
		resume := c.req
		resume.Tool, resume.Resume, resume.Arguments, resume.Received = found.Tool, id, nil, c.received
		w.call = newCall(c.e, c.catalog, resume, c.work)
	}
}

// owner says whose stored calls and results the request may have.
func (c *call) owner() calls.Identity {
	return calls.Identity{Name: c.catalog.Name, Caller: c.Caller, Run: c.req.RunID}
}

func (c *call) mayUse(tool string) bool { return c.req.MayUse == nil || c.req.MayUse(tool) }
