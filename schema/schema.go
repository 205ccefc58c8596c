// Package schema compiles a tool's input schema, and prepares each call's
// arguments for it.
//
// [Compile] reads JSON Schema of any draft from 4 to 2020-12 into one normal form.
// Everything else derives from that form: [Schema.Prepare] repairs and validates
// arguments, [Schema.Listed] is the schema for an MCP client, [Schema.Shape] is a
// view for rules and templates, and package openai exports it.
//
// One rule is stricter than JSON Schema's: an object that declares properties and
// says nothing of others is closed, so a misspelt key is refused and not ignored.
package schema

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
	"github.com/mcptools/mcp-tools/schema/internal/render"
)

const maxSchemaDepth = 512

// Schema is a compiled input schema. It is safe for concurrent use.
type Schema struct {
	handle

	declared json.RawMessage
	root     *normal.Form
	flat     *normal.Branch // the root's alternatives as one object
	aliases  aliases
	listing  func() (json.RawMessage, []string)
}

// handle gives the root to the exporters under this package, and keeps it out of the API.
type handle struct{ normal.Handle }

// CompileError is a mistake in a declared schema.
type CompileError struct {
	// Pointer is the JSON pointer of the mistake, such as "/properties/id/type";
	// it is empty for the schema as a whole.
	Pointer string
	// Message says what is wrong and how to fix it.
	Message string
}

func (e *CompileError) Error() string { return "#" + e.Pointer + ": " + e.Message }

// Compile reads a tool's input schema. It never loads a file or a URL. Oddities of
// real servers, such as unknown keywords or a default that fails its own schema,
// are ignored. Every error is a *CompileError.
func Compile(declared []byte) (*Schema, error) {
	document, syntax := jsonvalue.Parse(declared, maxSchemaDepth)
	if syntax != nil {
		pointer := ""
		for _, step := range syntax.Path {
			pointer = normal.Extend(pointer, fmt.Sprint(step))
		}
		return nil, &CompileError{Pointer: pointer, Message: syntax.Message}
	}
	root, forms, mistake := normal.Build(document)
	if mistake != nil {
		return nil, &CompileError{Pointer: mistake.Pointer, Message: mistake.Message}
	}
	dropUnusableDefaults(forms)
	s := &Schema{
		handle:   handle{normal.NewHandle(root)},
		declared: document.Append(make([]byte, 0, len(declared))),
		root:     root,
		flat:     root.Flatten(),
	}
	s.aliases = newAliases(s.flat)
	s.listing = sync.OnceValues(func() (json.RawMessage, []string) { return s.list(render.Listing) })
	return s, nil
}

// Declared returns the schema as it was given, compacted. The caller must not change it.
func (s *Schema) Declared() json.RawMessage { return slices.Clip(s.declared) }

// Listed returns the schema for tools/list, in the form that stock CAMEL passes to
// its model unharmed: references inlined, objects closed or explicitly open,
// optionals nullable, defaults in descriptions, and an alias for each parameter
// that Python cannot name. The caller must not change it.
func (s *Schema) Listed() json.RawMessage {
	listed, _ := s.listing()
	return slices.Clip(listed)
}

// Unlistable says why stock CAMEL cannot carry the tool unharmed, each reason with
// its path. It is nil if CAMEL can.
func (s *Schema) Unlistable() []string {
	_, reasons := s.listing()
	return slices.Clone(reasons)
}
