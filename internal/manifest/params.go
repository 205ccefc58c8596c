package manifest

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/mcptools/mcp-tools/internal/suggest"
	"github.com/mcptools/mcp-tools/schema"
)

// noParams is the schema of a tool that declares none.
var noParams = &Node{kind: mapping, keys: []*Node{str("type", 0)}, items: []*Node{str("object", 0)}}

func str(text string, line int) *Node { return &Node{line: line, kind: scalar, text: text} }

// params returns the schema for which `params` is short.
func (p *parser) params(n *Node) *Node {
	names, values := p.entries(n, "`params`")
	if n.faulty {
		return nil
	}
	if kind := n.get("type"); kind != nil && kind.text == "object" && n.get("properties") != nil {
		p.errorf(kind, "this is a whole JSON Schema; put it under `input_schema` in place of `params`")
		return p.tidy(n, false)
	}
	properties, required := &Node{line: n.line, kind: mapping}, &Node{line: n.line, kind: list}
	for i, name := range names {
		param, optional := p.param(name.text, values[i])
		properties.add(name, param)
		if !optional {
			required.items = append(required.items, str(name.text, name.line))
		}
	}
	root := &Node{line: n.line, kind: mapping}
	root.add(str("type", n.line), str("object", n.line))
	root.add(str("properties", n.line), properties)
	if len(required.items) > 0 {
		root.add(str("required", n.line), required)
	}
	return root
}

func (p *parser) param(name string, n *Node) (param *Node, optional bool) {
	param = &Node{line: n.line, kind: mapping}
	if n.kind != mapping {
		example := "string"
		if slices.Contains(typeNames, n.text) {
			example = n.text
		}
		p.errorf(n, "a parameter is a JSON Schema; write %s: {type: %s}", name, example)
		return param, false
	}
	for i, key := range n.keys {
		switch value := n.items[i]; {
		case key.text == "optional":
			optional = p.boolean(value)
		case key.text == "required" && value.kind == scalar:
			p.errorf(value, "remove `required`: a parameter is required unless it has a `default` or `optional: true`")
		default:
			param.add(key, value)
		}
	}
	return p.tidy(param, true), optional || param.get("default") != nil
}

func (p *parser) inputSchema(n *Node) *Node {
	if n.kind != mapping {
		p.errorf(n, "a schema is a mapping, as in {type: object, properties: {…}}")
		return nil
	}
	return p.tidy(n, false)
}

func (p *parser) outputSchema(n *Node) json.RawMessage {
	if n = p.inputSchema(n); n == nil {
		return nil
	}
	return p.json(n)
}

var (
	typeNames = []string{"string", "number", "integer", "boolean", "array", "object", "null"}
	// pythonTypes are too far from the right names to be found by spelling.
	pythonTypes = map[string]string{"str": "string", "text": "string", "int": "integer", "float": "number", "bool": "boolean", "list": "array", "dict": "object"}

	// The keywords whose value is a schema or a list of them, and a mapping to them.
	subschemas   = strings.Fields(`items prefixItems additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames allOf anyOf oneOf not if then else contentSchema`)
	namedSchemas = strings.Fields(`properties patternProperties dependentSchemas $defs definitions`)
	keywords     = slices.Concat(subschemas, namedSchemas, strings.Fields(`
		type description title default enum const examples example format pattern required nullable deprecated
		minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems
		uniqueItems minContains maxContains minProperties maxProperties dependencies dependentRequired
		readOnly writeOnly contentEncoding contentMediaType discriminator id`))
)

// tidy returns a schema in which values mean what their writer meant, where YAML
// alone would read them otherwise. JSON Schema ignores a keyword that it does not
// know, so a misspelt `maximum` would bound nothing: that is a mistake in a
// schema that was written by hand, and a warning in one that may be pasted.
func (p *parser) tidy(n *Node, byHand bool) *Node {
	tidy := func(n *Node) *Node { return p.tidy(n, byHand) }
	if n.kind != mapping {
		return n.mapItems(tidy)
	}
	out := &Node{line: n.line, kind: mapping}
	for i, key := range n.keys {
		value := n.items[i]
		switch name := key.text; {
		case name == "type":
			value = p.typeName(value)
		case name == "description" || name == "title" || name == "pattern":
			value = asType("string", value)
		case name == "default" || name == "const":
			value = asType(n.At("type").text, value)
		case name == "enum":
			value = value.mapItems(func(item *Node) *Node { return asType(n.At("type").text, item) })
		case slices.Contains(subschemas, name):
			value = tidy(value)
		case slices.Contains(namedSchemas, name):
			value = value.mapItems(tidy)
		case !slices.Contains(keywords, name) && !strings.HasPrefix(name, "$") && !strings.HasPrefix(name, "x-"):
			p.unknownKeyword(key, value, byHand)
		}
		out.add(key, value)
	}
	return out
}

// mapItems returns n with f applied to its elements or values.
func (n *Node) mapItems(f func(*Node) *Node) *Node {
	if len(n.items) == 0 {
		return n
	}
	out := *n
	out.items = make([]*Node, len(n.items))
	for i, item := range n.items {
		out.items[i] = f(item)
	}
	return &out
}

func (p *parser) typeName(n *Node) *Node {
	switch {
	case n.kind == list:
		return n.mapItems(p.typeName)
	case n.kind == null && n.text != "":
		return str("null", n.line)
	case n.kind == scalar && !slices.Contains(typeNames, n.text):
		meant := n.text
		if name, ok := pythonTypes[meant]; ok {
			meant = name
		}
		p.errorf(n, "unknown type %q; %s", n.text, Advice(meant, typeNames))
	}
	return n
}

// asType reads 1.10 as text where a string is declared, and yes as true where a boolean is.
func asType(declared string, n *Node) *Node {
	if n.kind == scalar && declared == "string" && n.bare {
		return str(n.text, n.line)
	}
	if value, ok := n.boolean(); ok && declared == "boolean" && n.bare {
		return &Node{line: n.line, kind: scalar, text: strconv.FormatBool(value), bare: true}
	}
	return n
}

func (p *parser) unknownKeyword(key, value *Node, byHand bool) {
	near := suggest.Nearest(key.text, append(slices.Clip(keywords), "optional"))
	complain := p.warnf
	if byHand {
		complain = p.errorf
	}
	switch {
	case key.text == "optional":
		p.warnf(key, "`optional` means something only directly under a name in `params`; elsewhere, list the others in `required`")
	case value.kind == null && value.text == "":
		p.warnf(key, "%q is read as a key; inside { }, put text that has a comma in quotes", key.text)
	case near != "":
		complain(key, "unknown keyword %q; did you mean %q?", key.text, near)
	case byHand:
		p.warnf(key, "%q is not a JSON Schema keyword, and is not enforced", key.text)
	}
}

// mostFaultyProperties bounds how often one schema is compiled.
const mostFaultyProperties = 10

// compile returns the schema at n, or nil. A property with a mistake is replaced
// by one that allows anything, so that the others, and whatever refers to them,
// are still checked.
func (p *parser) compile(n *Node) *schema.Schema {
	for i := 0; n != nil && i <= mostFaultyProperties; i++ {
		compiled, err := schema.Compile(p.json(n))
		if err == nil {
			return compiled
		}
		mistake := &schema.CompileError{Message: err.Error()}
		errors.As(err, &mistake)
		steps := pointerSteps(mistake.Pointer)
		where := strings.TrimPrefix(strings.Join(steps, "."), "properties.")
		if where != "" {
			where = " at " + where
		}
		if at := n.At(steps...); !at.Faulty() {
			p.at(at.line, "invalid schema%s: %s", where, mistake.Message)
		}
		if len(steps) < 2 || steps[0] != "properties" {
			break
		}
		n = n.replacing(steps[:2], &Node{line: n.line, kind: mapping})
	}
	return nil
}

func pointerSteps(pointer string) []string {
	steps := strings.Split(pointer, "/")[1:]
	for i, step := range steps {
		steps[i] = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
	}
	return steps
}

// replacing returns a copy of n that has value at path.
func (n *Node) replacing(path []string, value *Node) *Node {
	if len(path) == 0 {
		return value
	}
	out := *n
	out.items = slices.Clone(n.items)
	for i, key := range n.keys {
		if key.text == path[0] {
			out.items[i] = n.items[i].replacing(path[1:], value)
		}
	}
	return &out
}
