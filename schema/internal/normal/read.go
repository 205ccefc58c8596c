package normal

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/pattern"
)

// reader turns a document into nodes. It keeps the first mistake and reads on, so
// that no keyword's code has to pass errors up.
type reader struct {
	document *jsonvalue.Value
	nodes    []*node
	read     map[*jsonvalue.Value]*node
	patterns map[string]*pattern.Pattern
	index    *index // built for the first reference
	err      *Error
}

func (r *reader) fail(pointer, format string, args ...any) {
	if r.err == nil {
		r.err = &Error{Pointer: pointer, Message: fmt.Sprintf(format, args...)}
	}
}

// Extend adds one key to a JSON pointer.
func Extend(pointer, key string) string { return string(jsontext.Pointer(pointer).AppendToken(key)) }

func (r *reader) newNode(pointer string) *node {
	n := &node{id: len(r.nodes), pointer: pointer, Constraints: unconstrained(), containsCount: Range{1, Unbounded}}
	r.nodes = append(r.nodes, n)
	return n
}

func (r *reader) typed(pointer string, types Types) *node {
	n := r.newNode(pointer)
	n.Types, n.constrains = types, true
	return n
}

func (r *reader) schema(v *jsonvalue.Value, pointer string) *node {
	if n := r.read[v]; n != nil {
		return n
	}
	n := r.newNode(pointer)
	n.source, r.read[v] = v, n
	switch {
	case v.IsTrue(), isEmpty(v) && v != r.document:
	case v.Kind == jsonvalue.Bool:
		n.Types, n.constrains = 0, true
	case v.Kind == jsonvalue.String:
		r.fail(pointer, `expected a schema, such as {"type": %s}`, v)
	case v.Kind != jsonvalue.Object:
		r.fail(pointer, `expected a schema, such as {"type": "string"}`)
	case v.Get("nullable").IsTrue():
		// OpenAPI's nullable admits null whatever the other keywords say.
		inner := r.newNode(pointer)
		inner.source = v
		r.keywords(inner)
		n.Annotations = inner.Annotations
		n.unions = []*union{{options: []*node{inner, r.typed(pointer, Null)}}}
	default:
		r.keywords(n)
	}
	return n
}

// keywords reads what it knows. Unknown keywords and null values are ignored,
// because real servers send both.
func (r *reader) keywords(n *node) {
	for _, m := range n.source.Members {
		if m.Value.Kind == jsonvalue.Null && m.Name != "const" && m.Name != "default" || n.annotate(m.Name, m.Value) {
			continue
		}
		k := keyword{name: m.Name, value: m.Value, pointer: Extend(n.pointer, m.Name)}
		if r.scalarKeyword(n, k) || r.objectKeyword(n, k) || r.arrayKeyword(n, k) || r.conditionKeyword(n, k) {
			n.constrains = true
		} else {
			r.combiningKeyword(n, k)
		}
	}
}

type keyword struct {
	name    string
	value   *jsonvalue.Value
	pointer string
}

func (a *Annotations) annotate(name string, v *jsonvalue.Value) bool {
	switch {
	case name == "title" && v.Is(jsonvalue.String):
		a.Title = v.Text
	case name == "description" && v.Is(jsonvalue.String):
		a.Description = v.Text
	case name == "default":
		a.Default = v
	case name == "examples" && v.Is(jsonvalue.Array):
		a.Examples = v
	case name == "deprecated":
		a.Deprecated = v.IsTrue()
	default:
		return false
	}
	return true
}

func (r *reader) combiningKeyword(n *node, k keyword) {
	switch k.name {
	case "$ref", "$dynamicRef", "$recursiveRef":
		if target := r.resolve(n, k); target != nil {
			n.allOf = append(n.allOf, target)
		}
	case "allOf":
		n.allOf = append(n.allOf, r.schemas(k)...)
	case "anyOf", "oneOf":
		if options := r.schemas(k); len(options) > 0 {
			n.unions = append(n.unions, &union{options: options, exclusive: k.name == "oneOf", text: unionText(k)})
		}
	}
}

func (r *reader) conditionKeyword(n *node, k keyword) bool {
	switch k.name {
	case "not":
		negated := r.schema(k.value, k.pointer)
		if k.value.IsTrue() || isEmpty(k.value) {
			n.Types = 0 // This is how zod writes "undefined".
			return true
		}
		c := &condition{options: []*node{negated}, text: ruleText("Must not match", k.value)}
		n.conditions = append(n.conditions, c)
	case "if":
		c := &condition{test: r.schema(k.value, k.pointer)}
		rule := jsonvalue.NewObject().Add("if", k.value)
		outcome := func(name string) *node {
			v := n.source.Get(name)
			if v == nil || v.Is(jsonvalue.Null) {
				return nil
			}
			rule.Add(name, v)
			return r.schema(v, Extend(n.pointer, name))
		}
		c.then, c.otherwise = outcome("then"), outcome("else")
		c.text = ruleText("Must match", rule)
		n.conditions = append(n.conditions, c)
	case "dependencies", "dependentRequired", "dependentSchemas":
		for _, m := range r.members(k) {
			r.dependency(n, keyword{m.Name, m.Value, Extend(k.pointer, m.Name)})
		}
	default:
		return false
	}
	return true
}

func (r *reader) dependency(n *node, k keyword) {
	if k.value.Is(jsonvalue.Array) {
		if needs := r.strings(k); len(needs) > 0 {
			n.Dependencies = append(n.Dependencies, Dependency{Given: k.name, Needs: needs})
		}
		return
	}
	given := r.typed(k.pointer, Object)
	given.required = []string{k.name}
	text := ruleText("With "+k.name+", must match", k.value)
	n.conditions = append(n.conditions, &condition{test: given, then: r.schema(k.value, k.pointer), text: text})
}

func (r *reader) objectKeyword(n *node, k keyword) bool {
	switch k.name {
	case "properties":
		r.properties(n, k)
	case "required":
		if k.value.Kind != jsonvalue.Bool { // A boolean is read by the parent.
			n.required = append(n.required, r.strings(k)...)
		}
	case "patternProperties":
		for _, m := range r.members(k) {
			at := Extend(k.pointer, m.Name)
			n.patternProperties = append(n.patternProperties, patterned{r.pattern(m.Name, at), r.schema(m.Value, at)})
		}
	case "additionalProperties":
		n.additional = r.schema(k.value, k.pointer)
	case "unevaluatedProperties":
		n.unevaluated = r.schema(k.value, k.pointer)
	case "propertyNames":
		n.names = r.schema(k.value, k.pointer)
	case "minProperties":
		n.KeyCount.Min = r.count(k)
	case "maxProperties":
		n.KeyCount.Max = r.count(k)
	default:
		return false
	}
	return true
}

func (r *reader) properties(n *node, k keyword) {
	n.byName = make(map[string]*node, len(k.value.Members))
	for _, m := range r.members(k) {
		property := r.schema(m.Value, Extend(k.pointer, m.Name))
		n.properties = append(n.properties, named{m.Name, property})
		n.byName[m.Name] = property
		if m.Value.Get("required").IsTrue() {
			n.required = append(n.required, m.Name)
		}
	}
}

func (r *reader) arrayKeyword(n *node, k keyword) bool {
	switch {
	case k.name == "prefixItems", k.name == "items" && k.value.Is(jsonvalue.Array):
		n.prefix = r.schemas(k)
	case k.name == "items", k.name == "additionalItems" && n.source.Get("items").Is(jsonvalue.Array):
		n.items = r.schema(k.value, k.pointer)
	case k.name == "unevaluatedItems":
		n.unevaluatedItems = r.schema(k.value, k.pointer)
	case k.name == "contains":
		n.contains = r.schema(k.value, k.pointer)
	case k.name == "minContains":
		n.containsCount.Min = r.count(k)
	case k.name == "maxContains":
		n.containsCount.Max = r.count(k)
	case k.name == "minItems":
		n.ItemCount.Min = r.count(k)
	case k.name == "maxItems":
		n.ItemCount.Max = r.count(k)
	case k.name == "uniqueItems":
		n.Unique = k.value.IsTrue()
		if k.value.Kind != jsonvalue.Bool {
			r.fail(k.pointer, "expected true or false")
		}
	default:
		return false
	}
	return true
}

func (r *reader) schemas(k keyword) []*node {
	if !k.value.Is(jsonvalue.Array) {
		r.fail(k.pointer, "expected a list of schemas")
		return nil
	}
	nodes := make([]*node, len(k.value.Members))
	for i, m := range k.value.Members {
		nodes[i] = r.schema(m.Value, Extend(k.pointer, strconv.Itoa(i)))
	}
	return nodes
}

// isEmpty reports [] or {}. PHP and Lua write either for the other.
func isEmpty(v *jsonvalue.Value) bool { return v.IsContainer() && len(v.Members) == 0 }

func (r *reader) members(k keyword) []jsonvalue.Member {
	if !k.value.Is(jsonvalue.Object) && !isEmpty(k.value) {
		r.fail(k.pointer, `expected an object, such as {"name": {"type": "string"}}`)
		return nil
	}
	return k.value.Members
}

func (r *reader) strings(k keyword) []string {
	notString := func(m jsonvalue.Member) bool { return !m.Value.Is(jsonvalue.String) }
	if !k.value.Is(jsonvalue.Array) && !isEmpty(k.value) || slices.ContainsFunc(k.value.Members, notString) {
		r.fail(k.pointer, `expected a list of property names, such as ["id"]`)
		return nil
	}
	names := make([]string, len(k.value.Members))
	for i, m := range k.value.Members {
		names[i] = m.Value.Text
	}
	return names
}
