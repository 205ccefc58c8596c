package policy

import (
	"context"
	"encoding/json"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"

	"github.com/mcptools/mcp-tools/schema"
)

// An adapter turns the JSON values at one place in the arguments into CEL's, each
// when the condition reads it. Converting them all would take many times their size.
type adapter struct {
	ctx   context.Context
	shape *schema.Shape // nil where the schema says nothing

	// The adapters of the places inside, made when first needed.
	properties map[string]*adapter
	items      *adapter
	undeclared *adapter
}

// NativeToValue implements [types.Adapter]. It is called inside CEL's loops over a
// list, so it is also where those stop when the time is up.
func (a *adapter) NativeToValue(value any) ref.Val {
	if err := a.ctx.Err(); err != nil {
		abort(err)
	}
	switch value := value.(type) {
	case json.Number:
		n, err := parseNumber(string(value))
		if err != nil {
			abort(err)
		}
		return n
	case []any:
		if a.items == nil {
			a.items = &adapter{ctx: a.ctx, shape: itemsOf(a.shape)}
		}
		return types.NewDynamicList(a.items, value)
	case map[string]any:
		if a.undeclared == nil {
			a.undeclared = &adapter{ctx: a.ctx}
			a.properties = map[string]*adapter{}
		}
		return &object{Mapper: types.NewStringInterfaceMap(a.undeclared, value), fields: value, adapter: a}
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

// abort fails the evaluation in the way that CEL's own limits do; the program
// recovers. An error value would not do, since `in` takes one for a mismatch.
func abort(err error) {
	panic(interpreter.EvalCancelledError{Message: err.Error(), Cause: interpreter.ContextCancelled})
}

func (a *adapter) property(name string) *adapter {
	if known, ok := a.properties[name]; ok {
		return known
	}
	shape := propertyOf(a.shape, name)
	if shape == nil {
		return a.undeclared
	}
	a.properties[name] = &adapter{ctx: a.ctx, shape: shape}
	return a.properties[name]
}

func itemsOf(shape *schema.Shape) *schema.Shape {
	if shape != nil {
		if items, ok := shape.Items(); ok {
			return &items
		}
	}
	return nil
}

func propertyOf(shape *schema.Shape, name string) *schema.Shape {
	if shape != nil {
		if property, ok := shape.Property(name); ok {
			return &property
		}
	}
	return nil
}

// An object reads a declared property that is absent as null. Its size, its
// keys and the `in` operator still tell what was sent.
type object struct {
	traits.Mapper
	fields  map[string]any
	adapter *adapter
}

func (o *object) Find(key ref.Val) (ref.Val, bool) {
	name, ok := key.(types.String)
	if !ok {
		return o.Mapper.Find(key)
	}
	property := o.adapter.property(string(name))
	value, sent := o.fields[string(name)]
	if !sent && property.shape == nil {
		return nil, false
	}
	return property.NativeToValue(value), true
}

func (o *object) Get(key ref.Val) ref.Val {
	if value, found := o.Find(key); found {
		return value
	}
	return o.Mapper.Get(key)
}

// hasFunction is what has(a.b) expands to. No condition can spell the name.
const hasFunction = "@has"

// presence declares has(). CEL's own would find the null that stands for an
// absent property, and so be always true.
func presence() []cel.EnvOption {
	expand := func(f cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
		if args[0].Kind() != ast.SelectKind {
			return nil, f.NewError(args[0].ID(), "has() takes a field, as in has(args.note)")
		}
		field := args[0].AsSelect()
		return f.NewCall(hasFunction, field.Operand(), f.NewLiteral(types.String(field.FieldName()))), nil
	}
	has := func(value, name ref.Val) ref.Val {
		if fields, ok := value.(traits.Mapper); ok {
			return fields.Contains(name)
		}
		return types.False
	}
	return []cel.EnvOption{
		cel.Macros(cel.GlobalMacro(operators.Has, 1, expand)),
		cel.Function(hasFunction,
			cel.Overload("has_field", []*cel.Type{cel.DynType, cel.StringType}, cel.BoolType, cel.BinaryBinding(has))),
	}
}
