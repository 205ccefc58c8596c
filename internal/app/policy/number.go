package policy

import (
	"errors"
	"math/big"
	"reflect"
	"regexp"
	"strconv"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// JSON has one kind of number, of any precision; CEL has three, which round and
// do not mix. So the operators here are replaced by ones that work on
// fractions, and each value has one representation, which keeps CEL's own ==
// right: an int if it is one, else a double if it is not whole and prints as the
// same decimal, else a fraction. A whole number is never a double, because CEL
// rounds an int to compare it with one.

// boundedNumber matches the numbers that cost little to hold exactly, unlike 1e999999999.
var boundedNumber = regexp.MustCompile(`^[-+]?\d{1,400}(\.\d{1,400})?([eE][-+]?\d{1,3})?$`)

func parseNumber(text string) (ref.Val, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.Int(n), nil
	}
	if !boundedNumber.MatchString(text) {
		return nil, errors.New("a number is malformed, or too long to compare exactly")
	}
	r, _ := new(big.Rat).SetString(text)
	return number(r), nil
}

func number(r *big.Rat) ref.Val {
	if r.IsInt() && r.Num().IsInt64() {
		return types.Int(r.Num().Int64())
	}
	if r.IsInt() {
		return fraction{r}
	}
	f, _ := r.Float64()
	if printed := exact(types.Double(f)); printed != nil && printed.Cmp(r) == 0 {
		return types.Double(f)
	}
	return fraction{r}
}

// exact returns the value of a finite number, and nil for anything else.
func exact(v ref.Val) *big.Rat {
	switch v := v.(type) {
	case types.Int:
		return new(big.Rat).SetInt64(int64(v))
	case types.Uint:
		return new(big.Rat).SetUint64(uint64(v))
	case types.Double:
		r, _ := new(big.Rat).SetString(strconv.FormatFloat(float64(v), 'g', -1, 64))
		return r
	case fraction:
		return v.r
	}
	return nil
}

// A fraction is a number that neither an int nor a double can hold.
type fraction struct{ r *big.Rat }

var fractionType = types.NewOpaqueType("number")

func (f fraction) Type() ref.Type { return fractionType }
func (f fraction) Value() any     { return f.r }

func (f fraction) Equal(other ref.Val) ref.Val {
	r := exact(other)
	return types.Bool(r != nil && r.Cmp(f.r) == 0)
}

func (f fraction) ConvertToNative(reflect.Type) (any, error) {
	return nil, errors.New("the number cannot be converted exactly")
}

func (f fraction) ConvertToType(t ref.Type) ref.Val {
	switch t {
	case types.TypeType:
		return types.DoubleType
	case types.IntType:
		return number(new(big.Rat).SetInt(new(big.Int).Quo(f.r.Num(), f.r.Denom())))
	}
	return types.NewErr("the number cannot be converted to %s exactly", t.TypeName())
}

type binaryOp = func(a, b ref.Val) ref.Val

// arithmetic returns the declarations that replace CEL's, by function name.
func arithmetic() map[string]cel.EnvOption {
	declared := map[string]cel.EnvOption{}
	unary := func(name string, result *cel.Type, op func(ref.Val) ref.Val) {
		overload := cel.Overload("exact"+name, []*cel.Type{cel.DynType}, result, cel.UnaryBinding(op))
		declared[name] = cel.Function(name, overload)
	}
	binary := func(name string, result *cel.Type, op binaryOp) {
		overload := cel.Overload("exact"+name, []*cel.Type{cel.DynType, cel.DynType}, result, cel.BinaryBinding(op))
		declared[name] = cel.Function(name, overload)
	}
	binary(operators.Less, cel.BoolType, comparison(func(order int) bool { return order < 0 }))
	binary(operators.LessEquals, cel.BoolType, comparison(func(order int) bool { return order <= 0 }))
	binary(operators.Greater, cel.BoolType, comparison(func(order int) bool { return order > 0 }))
	binary(operators.GreaterEquals, cel.BoolType, comparison(func(order int) bool { return order >= 0 }))
	binary(operators.Add, cel.DynType, operation((*big.Rat).Add, traits.Adder.Add))
	binary(operators.Subtract, cel.DynType, operation((*big.Rat).Sub, traits.Subtractor.Subtract))
	binary(operators.Multiply, cel.DynType, operation((*big.Rat).Mul, traits.Multiplier.Multiply))
	binary(operators.Divide, cel.DynType, operation(divide, traits.Divider.Divide))
	binary(operators.Modulo, cel.DynType, remainder)
	unary(operators.Negate, cel.DynType, negate)
	unary(overloads.TypeConvertInt, cel.DynType, func(v ref.Val) ref.Val { return v.ConvertToType(types.IntType) })
	unary(overloads.TypeConvertUint, cel.DynType, toUnsigned)
	unary(overloads.TypeConvertDouble, cel.DynType, toNumber)
	unary(overloads.TypeConvertString, cel.StringType, toText)
	return declared
}

func comparison(holds func(order int) bool) binaryOp {
	return func(a, b ref.Val) ref.Val {
		if x, y := exact(a), exact(b); x != nil && y != nil {
			return types.Bool(holds(x.Cmp(y)))
		}
		if ordered, ok := a.(traits.Comparer); ok {
			if order, ok := ordered.Compare(b).(types.Int); ok {
				return types.Bool(holds(int(order)))
			}
		}
		return types.NewErr("cannot compare %s with %s", a.Type().TypeName(), b.Type().TypeName())
	}
}

// operation applies onNumbers to two numbers, and leaves strings, lists and
// times to CEL's trait T. onNumbers returns nil where it is undefined.
func operation[T any](onNumbers func(z, x, y *big.Rat) *big.Rat, otherwise func(T, ref.Val) ref.Val) binaryOp {
	return func(a, b ref.Val) ref.Val {
		if x, y := exact(a), exact(b); x != nil && y != nil {
			if z := onNumbers(new(big.Rat), x, y); z != nil {
				return number(z)
			}
			return types.NewErr("division by zero")
		}
		if operand, ok := a.(T); ok {
			return otherwise(operand, b)
		}
		return types.NewErr("cannot calculate with %s and %s", a.Type().TypeName(), b.Type().TypeName())
	}
}

func divide(z, x, y *big.Rat) *big.Rat {
	if y.Sign() == 0 {
		return nil
	}
	return z.Quo(x, y)
}

func remainder(a, b ref.Val) ref.Val {
	x, y := exact(a), exact(b)
	switch {
	case x == nil || y == nil || !x.IsInt() || !y.IsInt():
		return types.NewErr("%% takes whole numbers")
	case y.Sign() == 0:
		return types.NewErr("division by zero")
	}
	return number(new(big.Rat).SetInt(new(big.Int).Rem(x.Num(), y.Num())))
}

func negate(v ref.Val) ref.Val {
	if r := exact(v); r != nil {
		return number(new(big.Rat).Neg(r))
	}
	return types.NewErr("cannot negate %s", v.Type().TypeName())
}

// toNumber is double(), without the rounding.
func toNumber(v ref.Val) ref.Val {
	if text, ok := v.(types.String); ok {
		n, err := parseNumber(string(text))
		if err != nil {
			return types.WrapErr(err)
		}
		return n
	}
	if exact(v) == nil {
		return types.NewErr("cannot convert %s to a number", v.Type().TypeName())
	}
	return v
}

// toUnsigned is uint(), but its result is a number like any other.
func toUnsigned(v ref.Val) ref.Val {
	r := exact(v)
	if r == nil {
		converted := v.ConvertToType(types.UintType)
		if types.IsError(converted) {
			return converted
		}
		return number(exact(converted))
	}
	whole := new(big.Int).Quo(r.Num(), r.Denom())
	if r.Sign() < 0 || !whole.IsUint64() {
		return types.NewErr("the number is out of the range of uint")
	}
	return number(new(big.Rat).SetInt(whole))
}

// toText is string(). It writes a number with all its digits, and no exponent.
func toText(v ref.Val) ref.Val {
	r := exact(v)
	switch {
	case v == types.NullValue: // An absent argument must not pass for the text "null".
		return types.NewErr("cannot convert null to a string")
	case r == nil:
		return v.ConvertToType(types.StringType)
	}
	decimals, ends := r.FloatPrec()
	if !ends {
		return types.NewErr("the number has no exact decimal form")
	}
	return types.String(r.FloatString(decimals))
}
