// Package policy evaluates the CEL conditions of a manifest and of grants, and the sums of budgets.
//
// A condition decides whether a person is asked, so it must not be false by
// accident. Two things follow. Every field that it names is checked against the
// tool's schema at load, and numbers are exact: nothing is rounded on
// the way in, or by arithmetic.
package policy

import (
	"fmt"

	"cel.dev/cel-go/common/types"

	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// A Condition is a compiled expression that is true or false. It is safe for concurrent use.
type Condition struct{ *expression }

// Compile reads a condition. Its error is one line that says what to type.
func Compile(source string) (*Condition, error) {
	compiled, tree, err := compile(source)
	if err != nil {
		return nil, err
	}
	if t := tree.OutputType(); t.Kind() != types.BoolKind && t.Kind() != types.DynKind {
		return nil, fmt.Errorf("a condition must be true or false, and this is of type %s", t)
	}
	return &Condition{compiled}, nil
}

// Eval evaluates the condition for a call to a tool whose arguments have the
// given shape. After an error the caller must take the cautious course.
func (c *Condition) Eval(call registry.Call, shape schema.Shape) (bool, error) {
	value, err := c.eval(call, shape)
	if err != nil {
		return false, err
	}
	result, ok := value.(types.Bool)
	if !ok {
		return false, fmt.Errorf("the result is of type %s, not true or false", value.Type().TypeName())
	}
	return bool(result), nil
}

// Fixed reports whether the condition has one result for every call of the tool, and which.
func (c *Condition) Fixed(tool Tool) (holds, fixed bool) {
	result, fixed := c.fixedValue(tool).(types.Bool)
	return bool(result), fixed
}
