package catalog

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/policy"
	"github.com/mcptools/mcp-tools/internal/redact"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

func (b *builder) applyRules() {
	o := &b.Options
	for _, r := range b.Manifest.Rules {
		tools := b.drafts
		if len(r.Tools) > 0 {
			tools = b.match(r.Tools, r.Node.At("tools"), b.mismatchf)
		}
		b.confirm(r.Confirm, tools)
		if blocks := b.compile(r.Block, tools); blocks != nil {
			o.Guards = append(o.Guards, executor.Guard{Tools: r.Tools, Arguments: block(blocks, r.Message)})
		}
		for _, kind := range r.Redact {
			o.Guards = append(o.Guards, executor.Guard{Tools: r.Tools, Redact: redact.Kinds[kind]})
		}
		if r.MaxCalls > 0 || r.Rate > 0 {
			o.Limits = append(o.Limits, executor.Limit{Tools: r.Tools, MaxCalls: r.MaxCalls, Rate: r.Rate, Per: r.Per})
		}
	}
}

// A condition is compiled once, however many tools have it. node is its first use.
type condition struct {
	*policy.Condition
	node *manifest.Node
}

// A test is a condition, ready for the calls of its tools.
type test func(registry.Call) (bool, error)

// confirm adds a reason for the tools to need approval. One that cannot be evaluated is a reason too.
func (b *builder) confirm(c manifest.Condition, tools []*draft) {
	holds := b.compile(c, tools)
	if holds == nil {
		return
	}
	for _, d := range tools {
		b.Confirms[d.spec.Name] = append(b.Confirms[d.spec.Name], cmp.Or(c.CEL, "true"))
		earlier := d.spec.Confirm
		d.spec.Confirm = func(call registry.Call) bool {
			if earlier != nil && earlier(call) {
				return true
			}
			yes, err := holds(call)
			return yes || err != nil
		}
	}
}

func block(holds test, message string) func(context.Context, registry.Call) error {
	message = cmp.Or(message, "A rule forbids this call. Do not repeat it with the same arguments.")
	return func(_ context.Context, call registry.Call) error {
		switch yes, err := holds(call); {
		case err != nil && !call.CheckBy.IsZero() && !time.Now().Before(call.CheckBy):
			return context.DeadlineExceeded // The executor keeps an approval for a request with more time.
		case err != nil:
			return executor.Block("A rule could not be checked for these arguments, so the call is blocked. " + message)
		case yes:
			return executor.Block(message)
		}
		return nil
	}
}

// compile returns nil for a condition that never holds, or has a mistake.
func (b *builder) compile(c manifest.Condition, tools []*draft) test {
	switch {
	case c.Always:
		return func(registry.Call) (bool, error) { return true, nil }
	case c.CEL == "":
		return nil
	}
	compiled, seen := b.conditions[c.CEL]
	if !seen {
		parsed, err := policy.Compile(c.CEL)
		if err != nil {
			b.Manifest.Errorf(c.Node, "invalid condition: %v", err)
			return nil
		}
		for _, warning := range parsed.Warnings() {
			b.Manifest.Warnf(c.Node, "%s", warning)
		}
		compiled = condition{parsed, c.Node}
		b.conditions[c.CEL] = compiled
	}
	shapes, unfit := b.checkFields(compiled.Condition, c.Node, tools)
	logger, line := b.host.Logger, c.Node.Line()
	return func(call registry.Call) (bool, error) {
		if unfit[call.Tool] {
			return false, errors.New("the condition does not fit the tool")
		}
		holds, err := compiled.Eval(call, shapes[call.Tool])
		if err != nil {
			logger.Warn("a condition failed to evaluate, and counts as true",
				"line", line, "tool", call.Tool, "call_id", call.ID, "error", err)
		}
		return holds, err
	}
}

// checkFields reports the fields that the tools lack. It returns the tools' shapes
// by name, and the changed tools for which the condition cannot be trusted.
func (b *builder) checkFields(
	c *policy.Condition, at *manifest.Node, tools []*draft,
) (shapes map[string]schema.Shape, unfit map[string]bool) {
	shapes, unfit = map[string]schema.Shape{}, map[string]bool{}
	var known []policy.Tool
	for _, d := range tools {
		if d.input != nil {
			shapes[d.spec.Name] = d.input.Shape()
			known = append(known, policy.Tool{Name: d.spec.Name, Shape: d.input.Shape()})
		}
	}
	mistakes := c.Check(known)
	for _, mistake := range mistakes {
		b.mismatchf(at, "%s", mistake)
	}
	for _, tool := range known {
		if len(mistakes) > 0 && b.byName[tool.Name].changed && len(c.Check([]policy.Tool{tool})) > 0 {
			unfit[tool.Name] = true
			b.Manifest.Warnf(at, "this condition does not fit %s as it is now, so it counts as true for it", tool.Name)
		}
	}
	return shapes, unfit
}
