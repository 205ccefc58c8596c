package manifest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcptools/mcp-tools/internal/suggest"
)

var (
	typeNames = []string{"string", "number", "integer", "boolean", "array", "object", "null"}
	// pythonTypes are too far from the right names to be found by spelling.
	pythonTypes = map[string]string{
		"str": "string", "text": "string", "int": "integer", "float": "number",
		"bool": "boolean", "list": "array", "dict": "object",
	}

	// The keywords whose value is a schema or a list of them, and a mapping to them.
	subschemas = strings.Fields(`items prefixItems additionalItems unevaluatedItems contains
		additionalProperties unevaluatedProperties propertyNames allOf anyOf oneOf not if then else contentSchema`)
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
func (p *Parser) tidy(n *Node, byHand bool) *Node {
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

func (p *Parser) typeName(n *Node) *Node {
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
		p.Errorf(n, "unknown type %q; %s", n.text, Advice(meant, typeNames))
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

func (p *Parser) unknownKeyword(key, value *Node, byHand bool) {
	near := suggest.Nearest(key.text, append(slices.Clip(keywords), "optional"))
	complain := p.Warnf
	if byHand {
		complain = p.Errorf
	}
	switch {
	case key.text == "optional":
		p.Warnf(key, "`optional` means something only directly under a name in `params`; elsewhere, list the others "+
			"in `required`")
	case value.kind == null && value.text == "":
		p.Warnf(key, "%q is read as a key; inside { }, put text that has a comma in quotes", key.text)
	case near != "":
		complain(key, "unknown keyword %q; did you mean %q?", key.text, near)
	case byHand:
		p.Warnf(key, "%q is not a JSON Schema keyword, and is not enforced", key.text)
	}
}
