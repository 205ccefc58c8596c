// Package schema compiles a tool's input schema, and prepares arguments for it.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Schema is a compiled input schema. It is safe for concurrent use.
type Schema struct {
	declared  json.RawMessage
	root      map[string]any
	validator *jsonschema.Schema
}

// CompileError is a mistake in a declared schema.
type CompileError struct {
	Pointer string // JSON pointer into the schema, "" for its root
	Message string
}

func (e *CompileError) Error() string { return "#" + e.Pointer + ": " + e.Message }

// Compile reads a declared schema.
func Compile(declared []byte) (*Schema, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, declared); err != nil {
		return nil, &CompileError{Message: err.Error()}
	}
	doc, _ := jsonschema.UnmarshalJSON(bytes.NewReader(declared))
	root, ok := doc.(map[string]any)
	if !ok {
		return nil, &CompileError{Message: "must be an object"}
	}
	if root["type"] == "object" && root["properties"] == nil {
		root["properties"] = map[string]any{}
	}
	closeObjects(root)
	c := jsonschema.NewCompiler()
	c.UseLoader(jsonschema.SchemeURLLoader{})
	if err := c.AddResource("urn:tool", root); err != nil {
		return nil, &CompileError{Message: err.Error()}
	}
	v, err := c.Compile("urn:tool")
	if err != nil {
		return nil, &CompileError{Message: err.Error()}
	}
	return &Schema{declared: compact.Bytes(), root: root, validator: v}, nil
}

func closeObjects(n map[string]any) {
	if items, ok := n["items"].(map[string]any); ok {
		closeObjects(items)
	}
	props, ok := n["properties"].(map[string]any)
	if _, said := n["additionalProperties"]; ok && !said {
		n["additionalProperties"] = false
	}
	for _, p := range props {
		if p, ok := p.(map[string]any); ok {
			closeObjects(p)
		}
	}
}

// Declared is the schema as given, compacted.
func (s *Schema) Declared() json.RawMessage { return s.declared }

// Listed is the form for tools/list.
func (s *Schema) Listed() json.RawMessage {
	root := maps.Clone(s.root)
	root["type"] = "object"
	out, _ := json.Marshal(root)
	return out
}

// Unlistable says why stock CAMEL cannot carry the tool unharmed.
func (s *Schema) Unlistable() []string { return nil }

// Arguments are a call's validated arguments.
type Arguments struct {
	Values map[string]any // numbers are json.Number
	JSON   json.RawMessage
}

// Canonical is equal for equal values.
func (a Arguments) Canonical() []byte { return encode(canonical(a.Values)) }

func canonical(v any) any {
	switch v := v.(type) {
	case map[string]any:
		out := map[string]any{}
		for k, e := range v {
			out[k] = canonical(e)
		}
		return out
	case []any:
		out := []any{}
		for _, e := range v {
			out = append(out, canonical(e))
		}
		return out
	case json.Number:
		if r, ok := new(big.Rat).SetString(string(v)); ok {
			n, _ := r.FloatPrec()
			return json.Number(r.FloatString(n))
		}
	}
	return v
}

func encode(v any) []byte {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	_ = e.Encode(v)
	return bytes.TrimSpace(b.Bytes())
}

// Problem is one thing wrong with a call's arguments.
type Problem struct{ Path, Message string }

// ArgumentsError lists every problem with a call's arguments.
type ArgumentsError struct{ Problems []Problem }

func (e *ArgumentsError) Error() string {
	var parts []string
	for _, p := range e.Problems {
		parts = append(parts, p.Path+": "+p.Message)
	}
	return strings.Join(parts, "; ")
}

// Prepare parses, repairs and validates arguments. Every error is an *ArgumentsError.
func (s *Schema) Prepare(arguments []byte) (Arguments, error) {
	values := map[string]any{}
	if text := bytes.TrimSpace(arguments); len(text) > 0 && string(text) != "null" {
		doc, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		var ok bool
		if values, ok = doc.(map[string]any); !ok {
			return Arguments{}, &ArgumentsError{[]Problem{{"arguments", "expected a JSON object"}}}
		}
	}
	shape := s.Shape()
	for _, name := range shape.Names() {
		p, _ := shape.Property(name)
		if values[name] == nil && !shape.Required(name) && !slices.Contains(p.Types(), "null") {
			delete(values, name)
		}
		if _, sent := values[name]; !sent && p.n["default"] != nil {
			values[name] = p.n["default"]
		}
	}
	var failure *jsonschema.ValidationError
	if errors.As(s.validator.Validate(values), &failure) {
		e := &ArgumentsError{}
		for _, u := range failure.BasicOutput().Errors {
			e.Problems = append(e.Problems, Problem{strings.TrimPrefix(u.InstanceLocation, "/"), u.Error.String()})
		}
		return Arguments{}, e
	}
	return Arguments{Values: values, JSON: encode(values)}, nil
}

// Shape is a read-only view of what a value may be.
type Shape struct{ n map[string]any }

// Shape is the shape of the arguments.
func (s *Schema) Shape() Shape { return Shape{s.root} }

// Types are the JSON Schema type names allowed; nil if any.
func (s Shape) Types() (names []string) {
	switch t := s.n["type"].(type) {
	case string:
		return []string{t}
	case []any:
		for _, e := range t {
			names = append(names, e.(string))
		}
	}
	return names
}

// Names are the declared properties.
func (s Shape) Names() []string {
	props, _ := s.n["properties"].(map[string]any)
	return slices.Sorted(maps.Keys(props))
}

// Property is the shape of a declared property.
func (s Shape) Property(name string) (Shape, bool) {
	props, _ := s.n["properties"].(map[string]any)
	p, ok := props[name]
	n, _ := p.(map[string]any)
	return Shape{n}, ok
}

// Required reports whether the property must be sent.
func (s Shape) Required(name string) bool {
	names, _ := s.n["required"].([]any)
	return slices.Contains(names, any(name))
}

// Open reports whether undeclared keys are allowed.
func (s Shape) Open() bool { return s.n["additionalProperties"] != false }

// Items is the shape of an array's elements.
func (s Shape) Items() (Shape, bool) {
	n, ok := s.n["items"].(map[string]any)
	return Shape{n}, ok
}
