package manifest

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcptools/mcp-tools/schema"
)

// noParams is the schema of a tool that declares none.
var noParams = &Node{kind: mapping, keys: []*Node{str("type", 0)}, items: []*Node{str("object", 0)}}

func str(text string, line int) *Node { return &Node{line: line, kind: scalar, text: text} }

// params returns the schema for which `params` is short.
func (p *Parser) params(n *Node) *Node {
	entries := p.Entries(n, "`params`")
	if n.faulty {
		return nil
	}
	if kind := n.Get("type"); kind != nil && kind.text == "object" && n.Get("properties") != nil {
		p.Errorf(kind, "this is a whole JSON Schema; put it under `input_schema` in place of `params`")
		return p.tidy(n, false)
	}
	properties, required := &Node{line: n.line, kind: mapping}, &Node{line: n.line, kind: list}
	for name, value := range entries {
		param, optional := p.param(name.text, value)
		properties.add(name, param)
		if !optional {
			required.items = append(required.items, str(name.text, name.line))
		}
	}
	root := objectSchema(properties)
	p.checkDefaults(properties)
	if len(required.items) > 0 {
		root.add(str("required", n.line), required)
	}
	return root
}

func objectSchema(properties *Node) *Node {
	root := &Node{line: properties.line, kind: mapping}
	root.add(str("type", root.line), str("object", root.line))
	root.add(str("properties", root.line), properties)
	return root
}

// checkDefaults reports each default that its own schema refuses, which would
// silently never be filled in.
func (p *Parser) checkDefaults(properties *Node) {
	defaulted := &Node{kind: mapping}
	for i, param := range properties.items {
		if value := param.Get("default"); value != nil && value.kind != null && !param.Faulty() {
			defaulted.add(properties.keys[i], param)
		}
	}
	if len(defaulted.keys) == 0 {
		return
	}
	compiled, err := schema.Compile(p.json(objectSchema(defaulted)))
	if err != nil {
		return // Compiling the whole schema reports it.
	}
	filled, err := compiled.Prepare([]byte("{}"))
	for i, name := range defaulted.keys {
		if _, ok := filled.Values[name.text]; !ok && err == nil {
			p.at(defaulted.items[i].At("default").line,
				"the default of %s is not a value that it allows; check its type and bounds", name.text)
		}
	}
}

func (p *Parser) param(name string, n *Node) (param *Node, optional bool) {
	param = &Node{line: n.line, kind: mapping}
	if n.kind != mapping {
		example := "string"
		if slices.Contains(typeNames, n.text) {
			example = n.text
		}
		p.Errorf(n, "a parameter is a JSON Schema; write %s: {type: %s}", name, example)
		return param, false
	}
	for i, key := range n.keys {
		switch value := n.items[i]; {
		case key.text == "optional":
			optional = p.boolean(value)
		case key.text == "required" && value.kind == scalar:
			p.Errorf(value, "remove `required`: a parameter is required unless it has a `default` or `optional: true`")
		default:
			param.add(key, value)
		}
	}
	return p.tidy(param, true), optional || param.Get("default") != nil
}

func (p *Parser) inputSchema(n *Node) *Node {
	if n.kind != mapping {
		p.Errorf(n, "a schema is a mapping, as in {type: object, properties: {…}}")
		return nil
	}
	return p.tidy(n, false)
}

func (p *Parser) outputSchema(n *Node) json.RawMessage {
	n = p.inputSchema(n)
	if n == nil {
		return nil
	}
	return p.json(n)
}

// mostFaultyProperties bounds how often one schema is compiled.
const mostFaultyProperties = 10

// compile returns the schema at n, or nil. A property with a mistake is replaced
// by one that allows anything, so that the others, and whatever refers to them,
// are still checked.
func (p *Parser) compile(n *Node) *schema.Schema {
	for i := 0; n != nil && i <= mostFaultyProperties; i++ {
		compiled, err := schema.Compile(p.json(n))
		if err == nil {
			return compiled
		}
		mistake := &schema.CompileError{Message: err.Error()}
		errors.As(err, &mistake)
		steps := slices.Collect(jsontext.Pointer(mistake.Pointer).Tokens())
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
