package catalog

import (
	"errors"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/policy"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// An expression is a condition or a budget's sum.
type expression interface {
	Check([]policy.Tool) []string
	Warnings() []string
	ToolNames() []string
}

// A writtenExpression is one with the place where it first stands.
type writtenExpression struct {
	expression
	node *manifest.Node
}

// A test is a condition, ready for the calls of its tools.
type test func(registry.Call) (bool, error)

var errUnfit = errors.New("the expression does not fit the tool")

// compile returns nil for a condition that never holds, or has a mistake.
func (b *builder) compile(c manifest.Condition, tools []*draft, complain complaint) test {
	switch {
	case c.Always:
		return func(registry.Call) (bool, error) { return true, nil }
	case c.Writes:
		return func(call registry.Call) (bool, error) { return !call.ReadOnly, nil }
	case c.CEL == "":
		return nil
	}
	compiled := b.conditions[c.CEL]
	if compiled == nil {
		var err error
		compiled, err = policy.Compile(c.CEL)
		if err != nil {
			b.Manifest.Errorf(c.Node, "invalid condition: %v", err)
			return nil
		}
		b.addExpression(compiled, c.Node)
		b.conditions[c.CEL] = compiled
	}
	shapes, unfit := b.checkFields(compiled, c.Node, tools, complain)
	for name := range unfit {
		b.Manifest.Warnf(c.Node, "this condition does not fit %s as it is now, so it counts as true for it", name)
	}
	logger, line := b.host.Logger, c.Node.Line()
	return func(call registry.Call) (bool, error) {
		if unfit[call.Tool] {
			return false, errUnfit
		}
		holds, err := compiled.Eval(call, shapes[call.Tool])
		if err != nil {
			logger.Warn("a condition failed to evaluate, and counts as true",
				"line", line, "tool", call.Tool, "call_id", call.ID, "error", err)
		}
		return holds, err
	}
}

// fixed reports whether a condition that compiled has one result for every call of the tool, and which.
func (b *builder) fixed(c manifest.Condition, d *draft) (holds, fixed bool) {
	if c.CEL == "" {
		return c.Concerns(d.spec.ReadOnly), true
	}
	return b.conditions[c.CEL].Fixed(policy.Tool{Name: d.spec.Name, ReadOnly: d.spec.ReadOnly})
}

func (b *builder) addExpression(x expression, at *manifest.Node) {
	for _, warning := range x.Warnings() {
		b.Manifest.Warnf(at, "%s", warning)
	}
	b.expressions = append(b.expressions, writtenExpression{x, at})
}

// checkFields reports the fields that the tools lack. It returns the tools' shapes
// by name, and the changed tools for which the expression cannot be trusted.
func (b *builder) checkFields(
	x expression, at *manifest.Node, tools []*draft, complain complaint,
) (shapes map[string]schema.Shape, unfit map[string]bool) {
	shapes, unfit = map[string]schema.Shape{}, map[string]bool{}
	var known []policy.Tool
	for _, d := range tools {
		if d.input != nil {
			shapes[d.spec.Name] = d.input.Shape()
			known = append(known, policy.Tool{Name: d.spec.Name, Shape: d.input.Shape(), ReadOnly: d.spec.ReadOnly})
		}
	}
	mistakes := x.Check(known)
	for _, mistake := range mistakes {
		complain(at, "%s", mistake)
	}
	for _, tool := range known {
		if len(mistakes) > 0 && b.byName[tool.Name].changed && len(x.Check([]policy.Tool{tool})) > 0 {
			unfit[tool.Name] = true
		}
	}
	return shapes, unfit
}
