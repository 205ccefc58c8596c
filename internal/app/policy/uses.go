package policy

import (
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// A path leads from args to a value. Each step is a separator and a field's
// name, or a separator and element.
type path string

const (
	separator = "\x00"
	element   = "[]"
)

func (p path) then(step string) path { return p + separator + path(step) }
func (p path) steps() []string       { return strings.Split(string(p), separator)[1:] }

func (p path) String() string {
	return "args" + strings.NewReplacer(separator+element, element, separator, ".").Replace(string(p))
}

// An origin says where an expression's value may come from: the value at a
// path, inside so many lists that the expression built.
type origin struct {
	path  path
	lists int
}

// uses is what a condition reads.
type uses struct {
	// fields are in order of appearance, each after its parent.
	fields []path
	// dotted fields were written a.b at least once, and not only a["b"].
	dotted map[path]bool
	// tested fields stand in has() or before `in`.
	tested map[path]bool
	// equated are the comparisons of a field with a literal.
	equated []equation
	// tool says that the condition looks at the tool's name.
	tool bool
	// toolNames are the literals with which it compares that name.
	toolNames []string
	// folders are the literals that it gives to under.
	folders []string
	// prefixTests are its calls of startsWith on an argument.
	prefixTests []prefixTest
	// results are where its value may come from, and operands what it subtracts, multiplies or divides.
	results, operands []origin
}

// An equation compares a field, by ==, != or `in`, with a literal of a JSON type.
type equation struct {
	field path
	kind  string
	// text is the literal, if it is a string.
	text string
}

// scope maps args and the variables of macros to their origins.
type scope map[string][]origin

func usesOf(e ast.Expr) *uses {
	u := &uses{dotted: map[path]bool{}, tested: map[path]bool{}}
	u.results = u.walk(e, scope{"args": {{}}})
	return u
}

// walk notes the fields that e reads, and returns the origins of its value.
func (u *uses) walk(e ast.Expr, in scope) (origins []origin) {
	switch e.Kind() {
	case ast.IdentKind:
		u.tool = u.tool || e.AsIdent() == "tool"
		return in[e.AsIdent()]
	case ast.SelectKind:
		return u.field(u.walk(e.AsSelect().Operand(), in), e.AsSelect().FieldName(), u.dotted)
	case ast.CallKind:
		return u.call(e.AsCall(), in)
	case ast.ListKind:
		for _, item := range e.AsList().Elements() {
			for _, o := range u.walk(item, in) {
				origins = union(origins, origin{o.path, o.lists + 1})
			}
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			u.walk(entry.AsMapEntry().Key(), in)
			u.walk(entry.AsMapEntry().Value(), in)
		}
	case ast.ComprehensionKind:
		loop, inner := e.AsComprehension(), maps.Clone(in)
		inner[loop.IterVar()] = elements(u.walk(loop.IterRange(), in))
		return u.walk(loop.LoopStep(), inner)
	}
	return origins
}

func (u *uses) call(c ast.CallExpr, in scope) []origin {
	if c.IsMemberFunction() {
		u.method(c, u.walk(c.Target(), in))
	}
	var args [][]origin
	for _, arg := range c.Args() {
		args = append(args, u.walk(arg, in))
	}
	switch c.FunctionName() {
	case operators.Index:
		if name, ok := literal(c.Args()[1]); ok {
			return u.field(args[0], name)
		}
		return elements(args[0])
	case hasFunction:
		name, _ := literal(c.Args()[1])
		u.field(args[0], name, u.dotted, u.tested)
	case operators.In:
		if name, ok := literal(c.Args()[0]); ok {
			u.field(args[1], name, u.tested)
		}
		if c.Args()[1].Kind() == ast.ListKind {
			for _, item := range c.Args()[1].AsList().Elements() {
				u.equate(c.Args()[0], args[0], item)
			}
		}
	case operators.Equals, operators.NotEquals:
		u.equate(c.Args()[0], args[0], c.Args()[1])
		u.equate(c.Args()[1], args[1], c.Args()[0])
	case operators.Conditional:
		return union(args[1], args[2]...)
	case operators.Add:
		return union(args[0], args[1]...)
	case operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo, operators.Negate:
		u.operands = union(u.operands, slices.Concat(args...)...)
	}
	return nil
}

// method notes the literal in a call of under or startsWith.
func (u *uses) method(c ast.CallExpr, receiver []origin) {
	if len(c.Args()) != 1 {
		return
	}
	text, isLiteral := literal(c.Args()[0])
	switch {
	case !isLiteral:
	case c.FunctionName() == underFunction:
		u.folders = union(u.folders, text)
	case c.FunctionName() == overloads.StartsWith:
		for _, o := range receiver {
			u.prefixTests = union(u.prefixTests, prefixTest{o.path, text})
		}
	}
}

// field notes a read of the named field of each origin, also in the given sets.
func (u *uses) field(of []origin, name string, sets ...map[path]bool) (origins []origin) {
	for _, o := range of {
		if o.lists > 0 {
			continue
		}
		p := o.path.then(name)
		u.fields = union(u.fields, p)
		for _, set := range sets {
			set[p] = true
		}
		origins = append(origins, origin{path: p})
	}
	return origins
}

var literalKinds = map[ref.Type]string{
	types.StringType: "string", types.BoolType: "boolean", types.IntType: "number", types.DoubleType: "number",
}

func (u *uses) equate(e ast.Expr, of []origin, with ast.Expr) {
	if name, ok := literal(with); ok && e.AsIdent() == "tool" {
		u.toolNames = union(u.toolNames, name)
	}
	// Only a plain read is sure to have the field's type.
	if e.Kind() != ast.SelectKind || with.Kind() != ast.LiteralKind || len(of) != 1 || of[0].lists > 0 {
		return
	}
	if kind, ok := literalKinds[with.AsLiteral().Type()]; ok {
		text, _ := literal(with)
		u.equated = union(u.equated, equation{of[0].path, kind, text})
	}
}

func elements(of []origin) (origins []origin) {
	for _, o := range of {
		if o.lists > 0 {
			origins = union(origins, origin{o.path, o.lists - 1})
		} else {
			origins = union(origins, origin{path: o.path.then(element)})
		}
	}
	return origins
}

func literal(e ast.Expr) (string, bool) {
	text, ok := e.AsLiteral().(types.String)
	return string(text), ok
}

func union[T comparable](set []T, more ...T) []T {
	set = slices.Clip(set)
	for _, v := range more {
		if !slices.Contains(set, v) {
			set = append(set, v)
		}
	}
	return set
}
