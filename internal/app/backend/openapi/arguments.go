package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcptools/mcp-tools/internal/app/backend/openapi/document"
	"github.com/mcptools/mcp-tools/schema"
)

// arguments are the properties of an input schema that is being put together.
type arguments struct {
	properties, required, rules *document.Node
	// additional is the schema of undeclared properties, or nil if there may be none.
	additional *document.Node
}

func newArguments() *arguments {
	return &arguments{properties: document.NewObject(), required: document.NewArray(), rules: document.NewArray()}
}

func (a *arguments) add(name string, schema *document.Node, required bool) {
	a.properties.Set(name, schema)
	if required {
		a.required.Append(document.NewString(name))
	}
}

func (a *arguments) addAll(more *arguments) {
	for name, schema := range more.properties.Members() {
		a.add(name, schema, slices.Contains(more.required.Texts(), name))
	}
	a.rules, a.additional = more.rules, more.additional
}

func (a *arguments) schema() *document.Node {
	schema := typed("object").Set("properties", a.properties)
	if a.required.Len() > 0 {
		schema.Set("required", a.required)
	}
	if a.rules.Len() > 0 {
		schema.Set("allOf", a.rules)
	}
	return schema.Set("additionalProperties", cmp.Or(a.additional, document.NewBool(false)))
}

// withWords puts what is said of a parameter or a body before what its schema says.
func withWords(schema *document.Node, words string) *document.Node {
	words, own := strings.TrimSpace(words), schema.Get("description").Text()
	if strings.Contains(own, words) {
		return schema
	}
	return described(schema, words+"\n"+own)
}

// textSchema is that of a value that is sent as text, in which there is no null.
func (c *conversion) textSchema(n *document.Node) *document.Node {
	if target, err := c.doc.Resolve(n); err == nil && n.Len() == 1 {
		n = target // A definition is shared, and others may need its null.
	}
	schema := c.schema(n, nil)
	schema.Delete("nullable")
	isNull := func(option *document.Node) bool { return option.Text() == "null" || isOnlyNull(option) }
	for _, keyword := range []string{"type", "anyOf", "oneOf"} {
		if others := slices.DeleteFunc(schema.Get(keyword).Items(), isNull); len(others) > 0 {
			schema.Set(keyword, document.NewArray(others...))
		}
	}
	return schema
}

// maxDropped is how many unreadable keywords one tool may lose.
const maxDropped = 50

// compile drops each constraint that cannot be read, such as a pattern in another dialect. The API itself still
// checks it, so the operation need not be lost.
func (t *draft) compile(a *arguments) (*schema.Schema, error) {
	root := a.schema()
	if err := t.complete(root); err != nil {
		return nil, err
	}
	for dropped := 0; ; dropped++ {
		text := root.JSON()
		if t.schemaBytes += len(text); t.schemaBytes > maxSchemaBytes {
			const message = "the schemas of its tools pass %d MiB together; choose operations with `include`"
			return nil, &document.Refusal{Message: fmt.Sprintf(message, maxSchemaBytes>>20)}
		}
		compiled, err := schema.Compile(text)
		mistake, failed := errors.AsType[*schema.CompileError](err)
		if !failed {
			return compiled, err
		}
		pointer := jsontext.Pointer(mistake.Pointer)
		if pointer.Parent().LastToken() == "type" && root.At(string(pointer.Parent())).Is(document.Array) {
			pointer = pointer.Parent()
		}
		holder, keyword := root.At(string(pointer.Parent())), pointer.LastToken()
		constraint := holder.Get(keyword)
		if dropped == maxDropped || !slices.Contains(keptKeywords, keyword) || !constraint.WasRead() {
			return nil, fmt.Errorf("%s: its arguments have no usable schema: %w", t.op.node.Place(), err)
		}
		t.warnf("%s: this `%s` is not checked here: %s", constraint.Place(), keyword, mistake.Message)
		holder.Delete(keyword)
	}
}
