package openapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend/openapi/document"
)

// keptKeywords mean the same in every dialect, and hold no schema.
var keptKeywords = []string{
	"type", "format", "const", "pattern", "minLength", "maxLength", "minimum", "maximum", "exclusiveMinimum",
	"exclusiveMaximum", "multipleOf", "minItems", "maxItems", "uniqueItems", "minContains", "maxContains",
	"minProperties", "maxProperties", "dependentRequired", "contentEncoding", "contentMediaType", "deprecated",
}

// besideReference is all that counts beside a $ref before OpenAPI 3.1. The standard has nothing count, but
// authors do mean these.
var besideReference = []string{"$ref", "description", "default", "nullable", "x-nullable"}

// A conversion turns a document's schemas into the JSON Schema of what a request may hold.
// It keeps its first error and goes on, so that no keyword's code has to pass errors up.
type conversion struct {
	*converter
	// uses are the definitions that the results refer to.
	uses []*definition
	// inlining has the targets of the references that are being written out.
	inlining []*document.Node
	err      error
}

// schema returns a new node. An object loses the properties that are hidden, also in its allOf and its unions.
func (c *conversion) schema(n *document.Node, hidden []string) *document.Node {
	out := document.NewObject()
	switch {
	case !c.step():
		return out
	case n.Is(document.Bool):
		return document.NewBool(n.IsTrue())
	case n.Is(document.Array) && n.Len() > 0: // Authors write a list where they mean a union.
		return out.Set("anyOf", c.schemas(n, hidden))
	}
	hidden = c.withRequiredReadOnly(n, hidden)
	onlyReference := c.ignoresBesideReference && n.IsReference()
	for keyword, value := range n.Members() {
		if !onlyReference || slices.Contains(besideReference, keyword) {
			c.keyword(out, n, keyword, value, hidden)
		}
	}
	if n.IsReference() {
		c.reference(out, n, hidden)
	}
	describe(out, n)
	return out
}

func (c *conversion) keyword(out, n *document.Node, keyword string, value *document.Node, hidden []string) {
	switch keyword {
	case "properties":
		out.Set(keyword, c.properties(value, hidden))
	case "required":
		if required := c.required(n, hidden); required.Len() > 0 {
			out.Set(keyword, required)
		}
	case "items", "additionalProperties", "unevaluatedProperties", "propertyNames", "contains",
		"not", "if", "then", "else":
		if !value.Is(document.Null) {
			out.Set(keyword, c.schema(value, nil))
		}
	case "patternProperties", "dependentSchemas":
		out.Set(keyword, c.properties(value, nil))
	case "prefixItems":
		out.Set(keyword, c.schemas(value, nil))
	case "allOf":
		out.Set(keyword, c.schemas(value, hidden))
	case "anyOf", "oneOf":
		c.union(out, n, keyword, hidden)
	case "discriminator":
		// A parent that lists no children stands for all of them, with their properties.
		if cmp.Or(n.Get("oneOf"), n.Get("anyOf"), n.Get("additionalProperties")) == nil {
			out.Set("additionalProperties", document.NewBool(true))
		}
	case "nullable", "x-nullable":
		if value.IsTrue() {
			out.Set("nullable", document.NewBool(true))
		}
	case "enum":
		if value.Is(document.Array) && value.Len() > 0 { // An empty one is a generator's slip.
			out.Set(keyword, value)
		}
	default:
		if slices.Contains(keptKeywords, keyword) {
			out.Set(keyword, value)
		}
	}
}

func (c *conversion) schemas(list *document.Node, hidden []string) *document.Node {
	out := document.NewArray()
	for _, item := range list.Items() {
		out.Append(c.schema(item, hidden))
	}
	return out
}

func (c *conversion) union(out, n *document.Node, keyword string, hidden []string) {
	options := document.NewArray()
	for _, option := range n.Get(keyword).Items() {
		if isOnlyNull(option) {
			options.Append(typed("null"))
		} else {
			options.Append(c.schema(option, hidden))
		}
	}
	// The API tells such options apart by one property, so a value may well fit several.
	if n.Get("discriminator") != nil && n.Get("anyOf") == nil {
		keyword = "anyOf"
	}
	if options.Len() > 0 {
		out.Set(keyword, options)
	}
}

// isOnlyNull also knows {nullable: true}, which is how OpenAPI 3.0 says null in a union.
func isOnlyNull(option *document.Node) bool {
	return option.Get("type").Text() == "null" || option.Len() == 1 && option.Get("nullable").IsTrue()
}

func typed(name string) *document.Node {
	return document.NewObject().Set("type", document.NewString(name))
}

func (c *conversion) properties(declared *document.Node, hidden []string) *document.Node {
	out := document.NewObject()
	for name, property := range declared.Members() {
		if !slices.Contains(hidden, name) && !c.isReadOnly(property) {
			out.Set(name, c.schema(property, nil))
		}
	}
	return out
}

func (c *conversion) required(n *document.Node, hidden []string) *document.Node {
	out := document.NewArray()
	for _, name := range n.Get("required").Items() {
		if !slices.Contains(hidden, name.Text()) && !c.isReadOnly(n.Get("properties").Get(name.Text())) {
			out.Append(document.NewString(name.Text()))
		}
	}
	return out
}

func (c *conversion) isReadOnly(property *document.Node) bool {
	return slices.ContainsFunc(c.parts(property), func(part *document.Node) bool {
		return part.Get("readOnly").IsTrue()
	})
}

// withRequiredReadOnly adds each property that one part of n calls read-only, and another requires or declares.
func (c *conversion) withRequiredReadOnly(n *document.Node, hidden []string) []string {
	if n.Get("allOf") == nil && (!n.IsReference() || n.Get("required") == nil) {
		return hidden
	}
	parts := c.parts(n)
	for _, part := range parts {
		for name, property := range part.Get("properties").Members() {
			mentions := func(other *document.Node) bool {
				declares := other.Get("properties").Get(name) != nil
				return other != part && (declares || slices.Contains(other.Get("required").Texts(), name))
			}
			if len(parts) > 1 && c.isReadOnly(property) && slices.ContainsFunc(parts, mentions) {
				hidden = append(slices.Clip(hidden), name)
			}
		}
	}
	return hidden
}

// parts returns n, and every schema that its $ref and its allOf make it one with.
func (c *conversion) parts(n *document.Node) []*document.Node {
	if n == nil {
		return nil
	}
	parts := []*document.Node{n}
	for i := 0; i < len(parts) && c.step(); i++ {
		more := parts[i].Get("allOf").Items()
		if parts[i].IsReference() {
			more = append(more, c.target(parts[i]))
		}
		for _, part := range more {
			if part != nil && !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	}
	if len(parts) > maxParts {
		c.fail(fmt.Errorf("%s: the schema is made of more than %d others", n.Place(), maxParts))
	}
	return parts
}

const (
	// maxParts is far above what real schemas have, and bounds the work of comparing them.
	maxParts = 500
	// maxNoted is the length of the longest default or example that is worth a model's tokens.
	maxNoted = 100
)

// describe copies the words about a schema. A default becomes words too: as a keyword it would be filled in and
// sent, and a PATCH would then overwrite what the call did not mention.
func describe(out, n *document.Node) {
	description := strings.TrimSpace(n.Get("description").Text())
	if description == "" && n.Get("const") != nil {
		description = n.Get("title").Text()
	}
	if value := n.Get("default"); value != nil && !value.Is(document.Null) {
		if text := value.JSON(); len(text) <= maxNoted {
			description = strings.TrimSpace(description + " Default: " + string(text) + ".")
		}
	}
	if description != "" {
		out.Set("description", document.NewString(description))
	}
	example := cmp.Or(n.Get("example"), n.Get("examples").At("/0"))
	if length := len(example.Text()); length > 0 && length <= maxNoted {
		out.Set("examples", document.NewArray(example))
	}
}
