package httpcall

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/schema"
)

// A body makes the JSON of a request, or of a value inside it. It returns nil
// when an argument that it needs is absent.
type body func(schema.Arguments) []byte

func parseBody(template json.RawMessage, diags *backend.Diagnostics) body {
	at := []string{"body"}
	var compact bytes.Buffer
	if err := json.Compact(&compact, template); err != nil {
		diags.Addf(at, "write a JSON value: %v", err)
		return nil
	}
	var text string
	if json.Unmarshal(template, &text) == nil && (strings.HasPrefix(text, `{"`) || strings.HasPrefix(text, "[")) {
		diags.Addf(at, `this would be sent as one JSON string; write the body without the outer quotes, such as `+
			`{title: "{{title}}"}`)
	}
	return parseValue(compact.Bytes(), at, diags)
}

func parseValue(template json.RawMessage, at []string, diags *backend.Diagnostics) body {
	switch template[0] {
	case '{', '[':
		return parseContainer(template, at, diags)
	case '"':
		var text string
		_ = json.Unmarshal(template, &text) // It is a valid string.
		t := placeholder.Parse(text)
		diags.Template(at, t)
		return func(args schema.Arguments) []byte { return fillString(t, args) }
	}
	return func(schema.Arguments) []byte { return template }
}

func parseContainer(template json.RawMessage, at []string, diags *backend.Diagnostics) body {
	var labels [][]byte
	var values []body
	for _, m := range plainjson.Members(template) {
		inside := append(slices.Clip(at), m.Key)
		if len(placeholder.Parse(m.Key).Names()) > 0 {
			diags.Addf(inside, "a placeholder cannot be in a key; put it in a value, in quotes")
		}
		var label []byte
		if template[0] == '{' {
			label = append(plainjson.Quote(m.Key), ':')
		}
		labels, values = append(labels, label), append(values, parseValue(m.Value, inside, diags))
	}
	return func(args schema.Arguments) []byte {
		var present [][]byte
		for i, value := range values {
			if filled := value(args); filled != nil {
				present = append(present, slices.Concat(labels[i], filled))
			}
		}
		return slices.Concat(template[:1], bytes.Join(present, []byte(",")), template[len(template)-1:])
	}
}

func fillString(t placeholder.Template, args schema.Arguments) []byte {
	name, sole := t.Sole()
	value, present := args.Values[name]
	if _, isText := value.(string); sole && present && !isText {
		for _, m := range plainjson.Members(args.JSON) {
			if m.Key == name {
				return m.Value
			}
		}
	}
	if text, ok := backend.Fill(t, args, nil); ok {
		return plainjson.Quote(text)
	}
	return nil
}

// usedNames returns the parameters that s puts in the URL or a header.
func usedNames(s Settings) []string {
	used := s.URL.Names()
	for _, templates := range []map[string]placeholder.Template{s.Headers, s.Query} {
		for _, t := range templates {
			used = append(used, t.Names()...)
		}
	}
	return used
}

// leavesArguments reports whether a call can have an argument that s uses nowhere else.
func leavesArguments(s Settings, params schema.Shape) bool {
	used := usedNames(s)
	unused := func(name string) bool { return !slices.Contains(used, name) }
	return params.Open() || slices.ContainsFunc(params.Names(), unused)
}

// remainingArguments is the body that holds the arguments that s uses nowhere else.
func remainingArguments(s Settings) body {
	used := usedNames(s)
	return func(args schema.Arguments) []byte {
		var remaining [][]byte
		for _, m := range plainjson.Members(args.JSON) {
			if !slices.Contains(used, m.Key) {
				remaining = append(remaining, slices.Concat(plainjson.Quote(m.Key), []byte(":"), m.Value))
			}
		}
		return slices.Concat([]byte("{"), bytes.Join(remaining, []byte(",")), []byte("}"))
	}
}
