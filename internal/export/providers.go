package export

import (
	"encoding/json"
	"fmt"
	"unicode"

	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// A declaration is a tool for Anthropic, with InputSchema, or for Gemini, with Parameters. Neither is ever strict.
type declaration struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

func anthropic(tools []*registry.Tool, _ bool) (Output, error) {
	declarations := make([]declaration, len(tools))
	for i, t := range tools {
		input := t.Input.ExportFor(schema.Anthropic)
		declarations[i] = declaration{Name: t.Name, Description: t.Description, InputSchema: input}
	}
	data, err := plainjson.Marshal(declarations)
	return Output{JSON: data}, err
}

const maxGeminiTools = 512

func gemini(tools []*registry.Tool, _ bool) (Output, error) {
	var warnings []string
	if len(tools) > maxGeminiTools {
		warnings = append(warnings, fmt.Sprintf(
			"%d tools, and Gemini takes at most %d in a request: give each agent fewer", len(tools), maxGeminiTools))
	}
	declarations := make([]declaration, len(tools))
	for i, t := range tools {
		parameters := t.Input.ExportFor(schema.Gemini)
		declarations[i] = declaration{Name: t.Name, Description: t.Description, Parameters: parameters}
		if first := rune(t.Name[0]); first != '_' && !unicode.IsLetter(first) {
			warnings = append(warnings, fmt.Sprintf("%q: Gemini takes names that begin with a letter or _", t.Name))
		}
	}
	data, err := plainjson.Marshal(declarations)
	return Output{JSON: data, Warnings: warnings}, err
}
