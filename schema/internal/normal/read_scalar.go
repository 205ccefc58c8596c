package normal

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/mcptools/mcp-tools/internal/suggest"
	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/pattern"
)

func (r *reader) scalarKeyword(n *node, k keyword) bool {
	switch k.name {
	case "type":
		n.Types &= r.types(k)
		n.namesTypes = len(k.value.Members) > 0 || k.value.Is(jsonvalue.String)
	case "const":
		n.restrict([]*jsonvalue.Value{k.value})
	case "enum":
		if !k.value.Is(jsonvalue.Array) {
			r.fail(k.pointer, `expected a list of values, such as ["small", "large"]`)
		}
		values := make([]*jsonvalue.Value, len(k.value.Members))
		for i, m := range k.value.Members {
			values[i] = m.Value
		}
		n.restrict(values)
	case "minimum", "exclusiveMinimum":
		n.Minimum = tighter(n.Minimum, r.bound(n, k, "exclusiveMinimum"), 1)
	case "maximum", "exclusiveMaximum":
		n.Maximum = tighter(n.Maximum, r.bound(n, k, "exclusiveMaximum"), -1)
	case "multipleOf":
		step := r.number(k)
		if step.Decimal().Sign() <= 0 {
			r.fail(k.pointer, "expected a number greater than 0")
		}
		n.MultipleOf = append(n.MultipleOf, step)
	case "minLength":
		n.Length.Min = r.count(k)
	case "maxLength":
		n.Length.Max = r.count(k)
	case "pattern":
		n.Patterns = append(n.Patterns, r.pattern(r.text(k), k.pointer))
	case "format":
		n.Formats = appendText(n.Formats, k.value)
	case "contentEncoding", "contentMediaType":
		n.Content = appendText(n.Content, k.value)
	default:
		return false
	}
	return true
}

func appendText(texts []string, v *jsonvalue.Value) []string {
	if v.Is(jsonvalue.String) && v.Text != "" {
		return append(texts, v.Text)
	}
	return texts
}

// foreignTypes are what programming languages call JSON Schema's types.
var foreignTypes = map[string]string{
	"str": "string", "text": "string", "int": "integer", "long": "integer", "float": "number", "double": "number",
	"bool": "boolean", "list": "array", "dict": "object", "map": "object",
}

func (r *reader) types(k keyword) Types {
	if !k.value.Is(jsonvalue.Array) {
		return r.typeNamed(k.value, k.pointer)
	}
	var types Types
	for i, m := range k.value.Members {
		types |= r.typeNamed(m.Value, Extend(k.pointer, strconv.Itoa(i)))
	}
	return cmp.Or(types, Any)
}

// typeNamed takes null for "null", as an unquoted one in YAML is meant.
func (r *reader) typeNamed(v *jsonvalue.Value, pointer string) Types {
	if v.Text == "any" { // draft 3
		return Any
	}
	var names []string
	for _, entry := range typeNames {
		if entry.name == v.Text {
			return entry.types
		}
		names = append(names, entry.name)
	}
	if near := cmp.Or(foreignTypes[v.Text], suggest.Nearest(v.Text, names)); near != "" {
		r.fail(pointer, "unknown type %s: did you mean %q?", v, near)
	}
	r.fail(pointer, "unknown type %s: use one of %s", v, strings.Join(names, ", "))
	return Any
}

// bound reads a limit. In draft 4 the exclusive keyword is a flag beside the inclusive one.
func (r *reader) bound(n *node, k keyword, exclusive string) *Bound {
	if k.name == exclusive && k.value.Is(jsonvalue.Bool) {
		return nil
	}
	return &Bound{Value: r.number(k), Exclusive: k.name == exclusive || n.source.Get(exclusive).IsTrue()}
}

// number also reads a quoted number.
func (r *reader) number(k keyword) *jsonvalue.Value {
	v := k.value
	if v.Is(jsonvalue.String) {
		v, _ = jsonvalue.Parse([]byte(v.Text), 0)
	}
	if !v.Is(jsonvalue.Number) {
		r.fail(k.pointer, "expected a number")
		return jsonvalue.NewInt(1)
	}
	return v
}

func (r *reader) count(k keyword) int {
	v := r.number(k)
	if d := v.Decimal(); !d.IsInteger() || d.Sign() < 0 {
		r.fail(k.pointer, "expected a whole number, 0 or more")
	}
	n, err := strconv.Atoi(string(v.Canonical()))
	if err != nil {
		return Unbounded
	}
	return n
}

func (r *reader) text(k keyword) string {
	if !k.value.Is(jsonvalue.String) {
		r.fail(k.pointer, "expected a string")
	}
	return k.value.Text
}

func (r *reader) pattern(source, pointer string) *pattern.Pattern {
	if p := r.patterns[source]; p != nil {
		return p
	}
	p, err := pattern.Compile(source)
	if err != nil {
		r.fail(pointer, "not a regular expression (%v): "+
			"put a backslash before a special character that is meant literally", err)
	}
	r.patterns[source] = p
	return p
}
