package policy

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// An Amount is a compiled expression whose value is a number. It is safe for concurrent use.
type Amount struct{ *expression }

// CompileAmount reads what a budget sums. Its error is one line that says what to type.
func CompileAmount(source string) (*Amount, error) {
	compiled, tree, err := compile(source)
	if err != nil {
		return nil, err
	}
	if other := otherThanNumber(tree.NativeRep(), tree.NativeRep().Expr()); other != nil {
		return nil, fmt.Errorf("it must be a number, such as args.amount, and this is of type %s", other)
	}
	return &Amount{compiled}, nil
}

// otherThanNumber returns the type of e, or of a part that gives e its type, if that is surely no number.
func otherThanNumber(tree *ast.AST, e ast.Expr) *types.Type {
	t := tree.GetType(e.ID())
	if !slices.Contains([]types.Kind{types.IntKind, types.UintKind, types.DoubleKind, types.DynKind}, t.Kind()) {
		return t
	}
	var parts []ast.Expr
	switch call := e.AsCall(); call.FunctionName() {
	case operators.Conditional:
		parts = call.Args()[1:]
	case operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo, operators.Negate:
		parts = call.Args()
	}
	for _, part := range parts {
		if other := otherThanNumber(tree, part); other != nil {
			return other
		}
	}
	return nil
}

// Check returns the mistakes that a condition could have, and one for each field that is summed and is no number.
func (a *Amount) Check(tools []Tool) []string {
	mistakes := a.expression.Check(tools)
	for _, summed := range union(a.uses.results, a.uses.operands...) {
		if why := neverANumber(summed.path, tools); why != "" {
			mistakes = append(mistakes, why)
		}
	}
	for _, tool := range tools {
		if fixed := exact(a.fixedValue(tool)); fixed != nil && fixed.Sign() < 0 {
			return append(mistakes,
				fmt.Sprintf("the sum is negative for %s, and a budget gives nothing back", tool.Name))
		}
	}
	return mistakes
}

// neverANumber says for which tool the field cannot be a number, or is "" if there is none.
func neverANumber(field path, tools []Tool) string {
	for _, tool := range tools {
		shape := tool.shapeAt(field)
		if shape == nil {
			continue
		}
		kinds := shape.Types()
		if kinds == nil || slices.Contains(kinds, "number") || slices.Contains(kinds, "integer") {
			continue
		}
		advice := "name an argument that is one"
		switch {
		case slices.Contains(kinds, "string"):
			advice = fmt.Sprintf("write double(%s) for the number that it spells, or size(%[1]s) for its length", field)
		case slices.Contains(kinds, "array"):
			advice = fmt.Sprintf("write size(%s) to count its items", field)
		}
		return fmt.Sprintf("%s is of type %s in %s, and a budget sums numbers; %s",
			field, strings.Join(kinds, " or "), tool.Name, advice)
	}
	return ""
}

// Eval returns the exact amount of a call to a tool whose arguments have the given shape.
func (a *Amount) Eval(call registry.Call, shape schema.Shape) (*big.Rat, error) {
	value, err := a.eval(call, shape)
	if err != nil {
		return nil, err
	}
	amount := exact(value)
	if amount == nil {
		return nil, fmt.Errorf("the result is of type %s, not a number", value.Type().TypeName())
	}
	return amount, nil
}
