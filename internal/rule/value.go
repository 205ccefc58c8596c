package rule

import (
	"encoding/json"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/mcptools/mcp-tools/schema"
)

// convert turns a JSON value into CEL's. shape is nil where the schema says nothing.
func convert(value any, shape *schema.Shape) (_ ref.Val, err error) {
	switch value := value.(type) {
	case json.Number:
		return parseNumber(string(value))
	case []any:
		items, elementShape := make([]ref.Val, len(value)), itemsOf(shape)
		for i, item := range value {
			if items[i], err = convert(item, elementShape); err != nil {
				return nil, err
			}
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items), nil
	case map[string]any:
		fields := make(map[ref.Val]ref.Val, len(value))
		for name, field := range value {
			if fields[types.String(name)], err = convert(field, propertyOf(shape, name)); err != nil {
				return nil, err
			}
		}
		return &object{types.NewRefValMap(types.DefaultTypeAdapter, fields), shape}, nil
	}
	return types.DefaultTypeAdapter.NativeToValue(value), nil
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
	shape *schema.Shape
}

func (o *object) Find(key ref.Val) (ref.Val, bool) {
	value, found := o.Mapper.Find(key)
	if name, ok := key.(types.String); !found && ok && propertyOf(o.shape, string(name)) != nil {
		return types.NullValue, true
	}
	return value, found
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
		cel.Function(hasFunction, cel.Overload("has_field", []*cel.Type{cel.DynType, cel.StringType}, cel.BoolType, cel.BinaryBinding(has))),
	}
}
