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

// chooseBody returns nil for a request that has no body.
func (t *tool) chooseBody(s Settings, diags *backend.Diagnostics) body {
	switch {
	case s.Body != nil:
		defer diags.Unused("{{%s}}")
		return parseBody(s.Body, s.Encoding, diags)
	case s.BodyFrom == BodyArgument:
		return bodyArgument(s)
	case s.BodyFrom == OtherArguments:
		return remainingArguments(s)
	case s.BodyFrom == OtherArgumentsIfAny:
		return unlessEmpty(remainingArguments(s))
	case s.BodyFrom == NoArguments, !slices.Contains(methodsWithBody, t.method):
		diags.Unused("{{%s}}")
		return nil
	case t.headers.denyJSON() && !leavesArguments(s, diags.Params):
		return nil // There is nothing to send, and "{}" is not of the declared type.
	}
	return remainingArguments(s)
}

func parseBody(template json.RawMessage, e Encoding, diags *backend.Diagnostics) body {
	at := []string{bodyKeys[e.MediaType]}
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
	fill := parseValue(compact.Bytes(), at, diags)
	if len(e.Files) == 0 {
		return fill
	}
	return func(args schema.Arguments) []byte { return withoutAbsentFiles(fill(args), e) }
}

// withoutAbsentFiles leaves out a file of a template if the argument that holds its content is absent.
func withoutAbsentFiles(form []byte, e Encoding) []byte {
	return object(slices.DeleteFunc(plainjson.Members(form), func(m plainjson.Member) bool {
		_, isFile := e.Files[m.Key]
		file, _ := decode(m.Value).(map[string]any)
		return isFile && file["text"] == nil && file["base64"] == nil
	}))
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
	for _, templates := range []map[string]placeholder.Template{s.Headers, s.Query, s.Cookies} {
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
		isUsed := func(m plainjson.Member) bool { return slices.Contains(used, m.Key) }
		return object(slices.DeleteFunc(plainjson.Members(args.JSON), isUsed))
	}
}

// bodyArgument is the body that is one argument. If that is an object, it also gets the fixed
// arguments that s uses nowhere else.
func bodyArgument(s Settings) body {
	remaining := remainingArguments(s)
	return func(args schema.Arguments) []byte {
		members := plainjson.Members(remaining(args))
		i := slices.IndexFunc(members, func(m plainjson.Member) bool { return m.Key == BodyArgumentName })
		if args.Values[BodyArgumentName] == nil {
			fixed := slices.DeleteFunc(members, func(m plainjson.Member) bool { return m.Key == BodyArgumentName })
			if len(fixed) == 0 {
				return nil
			}
			return object(fixed)
		}
		given := members[i].Value
		if given[0] != '{' {
			return given
		}
		return object(slices.Replace(members, i, i+1, plainjson.Members(given)...))
	}
}

func unlessEmpty(fill body) body {
	return func(args schema.Arguments) []byte {
		if filled := fill(args); string(filled) != "{}" {
			return filled
		}
		return nil
	}
}

func object(members []plainjson.Member) []byte {
	written := make([][]byte, len(members))
	for i, m := range members {
		written[i] = slices.Concat(plainjson.Quote(m.Key), []byte(":"), m.Value)
	}
	return slices.Concat([]byte("{"), bytes.Join(written, []byte(",")), []byte("}"))
}
