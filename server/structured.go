package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/internal/redact"
	"github.com/mcptools/mcp-tools/registry"
)

// wrappedSchema describes a result that comes with a note, because it was edited, late or cut, for example.
const wrappedSchema = `{"properties":{"result":{},"note":{"type":"string"}},"required":["result","note"]}`

// localReference matches up to the "#" of a reference into the same schema, and what follows it.
var localReference = regexp.MustCompile(`("\$ref"\s*:\s*"#)([/"])`)

// structuredSchema describes every structuredContent of a tool whose results fit output, or is nil if it cannot.
// Clients check each answer against it, and raise an error after the tool has had its effect.
func structuredSchema(output json.RawMessage) any {
	var root struct {
		Dialect json.RawMessage `json:"$schema"`
		ID      json.RawMessage `json:"$id"`
	}
	_ = json.Unmarshal(output, &root) // What is no object has no type either.

	plain, place := `%s`, "/anyOf/0"
	switch types := rootType(output); {
	case types == `"object"`:
	case types == "", strings.Contains(types, "object"), strings.Contains(types, "string"):
		return nil // Some results would be wrapped, and others not, or be plain text.
	default:
		plain, place = `{"properties":{"result":%s},"required":["result"]}`, "/anyOf/0/properties/result"
	}
	// References start from the nearest $id, or else from the root, which is about to change.
	if root.ID == nil && localReference.Match(output) {
		if bytes.Contains(output, []byte(`"$id"`)) {
			return nil
		}
		output = localReference.ReplaceAll(output, []byte("${1}"+place+"${2}"))
	}
	dialect := ""
	if root.Dialect != nil {
		dialect = fmt.Sprintf(`"$schema":%s,`, root.Dialect)
	}
	plain = fmt.Sprintf(plain, output)
	return json.RawMessage(fmt.Sprintf(`{%s"type":"object","anyOf":[%s,%s]}`, dialect, plain, wrappedSchema))
}

// outputSchema returns the schema that a tool declares for its results, if schemas are listed.
func (s *Server) outputSchema(name string) json.RawMessage {
	if !s.verbatim() {
		return nil
	}
	for _, tool := range s.exec.Tools() {
		if tool.Name == name {
			return tool.OutputSchema
		}
	}
	return nil
}

// structuredContent returns nil for a result that has none. output is the tool's schema, if it is listed.
func structuredContent(r registry.Result, output json.RawMessage) any {
	if output != nil && r.JSON == nil && structuredSchema(output) != nil {
		return wrap(plainjson.Quote(r.Text), "The result is text.")
	}
	if r.JSON == nil {
		return nil
	}
	content := r.JSON
	if r.JSON[0] != '{' {
		content = json.RawMessage(`{"result":` + string(r.JSON) + `}`)
	}
	if output != nil && bytes.Contains(r.JSON, []byte(redact.Mask)) && !fits(content, structuredSchema(output)) {
		return wrap(r.JSON, "Parts of the result are redacted.")
	}
	return content
}

func wrap(result []byte, note string) json.RawMessage {
	return fmt.Appendf(nil, `{"result":%s,"note":%s}`, result, plainjson.Quote(note))
}

// fits reports whether the strictest client would accept content under a result of [structuredSchema].
func fits(content json.RawMessage, listed any) bool {
	text, isListed := listed.(json.RawMessage)
	if !isListed {
		return true
	}
	const location = "mcp-tools://output"
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // A schema must not make the server read files.
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil || compiler.AddResource(location, document) != nil {
		return false
	}
	compiled, err := compiler.Compile(location)
	if err != nil {
		return false
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(content))
	return err == nil && compiled.Validate(value) == nil
}
