package openapi

import (
	"cmp"
	"slices"

	"github.com/mcptools/mcp-tools/internal/app/backend/openapi/document"
)

// An objectBody is the schema of a body whose fields can stand among a tool's arguments.
type objectBody struct {
	fields []field
	// additional is the schema of undeclared fields, or nil if there may be none.
	additional *document.Node
	// rules relate the fields to each other.
	rules []*document.Node
}

type field struct {
	name string
	// schema is as the document has it.
	schema   *document.Node
	required bool
}

// ruleKeywords still hold of an object when more properties join it.
var ruleKeywords = []string{"anyOf", "oneOf", "not", "if", "then", "else", "dependentRequired"}

// objectBody returns nil for a body that is no object, is free in form, or is one of several objects.
func (c *conversion) objectBody(n *document.Node) *objectBody {
	parts := c.partsBesideNull(n)
	body := &objectBody{fields: c.fields(parts)}
	isClosed := false
	for _, part := range parts {
		types := part.Get("type").Texts()
		isOther := func(name string) bool { return name != "object" && name != "null" }
		if slices.ContainsFunc(types, isOther) || part.Get("patternProperties") != nil || !body.addRules(c, part) {
			return nil
		}
		switch additional := part.Get("additionalProperties"); {
		case additional.Text() == "false":
			isClosed = true
		case additional != nil:
			body.additional = additional
		case part.Get("discriminator") != nil:
			body.additional = document.NewBool(true)
		}
	}
	if isClosed {
		body.additional = nil
	}
	if !isClosed && first(parts, "properties").Len() == 0 && len(body.fields) == 0 {
		return nil
	}
	return body
}

// fields merges the properties of an object's parts, less those that are read-only.
func (c *conversion) fields(parts []*document.Node) (fields []field) {
	schemas, required := document.NewObject(), map[string]bool{}
	for _, part := range parts {
		for name, property := range part.Get("properties").Members() {
			if earlier := schemas.Get(name); earlier != nil {
				property = document.NewObject().Set("allOf", document.NewArray(earlier, property))
			}
			schemas.Set(name, property)
		}
	}
	for _, part := range parts {
		for _, name := range part.Get("required").Items() {
			required[name.Text()] = true
			schemas.Set(name.Text(), cmp.Or(schemas.Get(name.Text()), document.NewObject()))
		}
	}
	for name, property := range schemas.Members() {
		if !c.isReadOnly(property) {
			fields = append(fields, field{name, property, required[name]})
		}
	}
	return fields
}

// addRules reports false if the part has a union whose options are objects in their own right.
func (b *objectBody) addRules(c *conversion, part *document.Node) bool {
	rule := document.NewObject()
	for _, keyword := range ruleKeywords {
		value := part.Get(keyword)
		options := slices.DeleteFunc(value.Items(), isOnlyNull)
		switch {
		case value == nil, value.Is(document.Array) && len(options) <= 1: // One option is a part.
		case slices.ContainsFunc(options, func(option *document.Node) bool { return !b.isRule(c, option) }):
			return false
		default:
			rule.Set(keyword, value)
		}
	}
	if rule.Len() > 0 {
		b.rules = append(b.rules, rule)
	}
	return true
}

// isRule reports whether an option of a union only speaks of the fields that the body declares.
func (b *objectBody) isRule(c *conversion, option *document.Node) bool {
	parts := c.parts(option)
	isStrange := func(f field) bool { return !b.has(f.name) }
	isOwnShape := cmp.Or(first(parts, "additionalProperties"), first(parts, "anyOf"), first(parts, "oneOf")) != nil
	isObject := cmp.Or(first(parts, "type").Text(), "object") == "object"
	return isObject && !isOwnShape && !slices.ContainsFunc(c.fields(parts), isStrange)
}

func (b *objectBody) has(name string) bool {
	return slices.ContainsFunc(b.fields, func(f field) bool { return f.name == name })
}

// everyField returns the fields of a body, with those of each option of its unions.
func (c *conversion) everyField(n *document.Node) []field {
	parts := c.parts(n)
	for i := 0; i < len(parts) && i < maxParts; i++ {
		for _, option := range slices.Concat(parts[i].Get("anyOf").Items(), parts[i].Get("oneOf").Items()) {
			isKnown := func(part *document.Node) bool { return slices.Contains(parts, part) }
			parts = append(parts, slices.DeleteFunc(c.parts(option), isKnown)...)
		}
	}
	properties := document.NewObject()
	var fields []field
	for _, part := range parts {
		for name, property := range part.Get("properties").Members() {
			if properties.Get(name) == nil {
				properties.Set(name, property)
				fields = append(fields, field{name: name, schema: property})
			}
		}
	}
	return fields
}
