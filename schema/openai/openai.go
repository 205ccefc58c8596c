// Package openai exports tools as OpenAI function definitions.
package openai

import (
	"encoding/json"
	"fmt"

	"github.com/mcptools/mcp-tools/schema"
)

// Format names an API's envelope.
type Format string

// The formats.
const (
	Chat      Format = "chat"
	Responses Format = "responses"
)

// Function is one exported tool.
type Function struct {
	Name, Description string
	Parameters        json.RawMessage
	Strict            bool
	NotStrict         []string
}

// Export converts one tool.
func Export(name, description string, input *schema.Schema, strict bool) Function {
	return Function{Name: name, Description: description, Parameters: input.Listed()}
}

// Marshal writes a JSON array of tools.
func Marshal(functions []Function, format Format) ([]byte, error) {
	if format != Chat && format != Responses {
		return nil, fmt.Errorf("unknown format %q: use chat or responses", format)
	}
	tools := []any{}
	for _, f := range functions {
		tool := map[string]any{"name": f.Name, "description": f.Description, "parameters": f.Parameters, "strict": f.Strict}
		if format == Chat {
			tool = map[string]any{"function": tool}
		}
		tool["type"] = "function"
		tools = append(tools, tool)
	}
	return json.Marshal(tools)
}

// Warnings says what a provider may refuse.
func Warnings(functions []Function) []string {
	if len(functions) > 128 {
		return []string{fmt.Sprintf("%d tools: OpenAI takes 128 in a request", len(functions))}
	}
	return nil
}
