package upstream

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/registry"
)

// A listedTool is an entry of tools/list. Its output schema is not served: only the text
// is kept of a result that has both forms, and a client would fail it against the schema.
type listedTool struct {
	Name        string          `json:"name"`
	Title       string          `json:"title"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
	Annotations struct {
		Title      string `json:"title"`
		ReadOnly   bool   `json:"readOnlyHint"`
		Idempotent bool   `json:"idempotentHint"`
		// These two are any, so that one of the wrong type is absent and not false.
		Destructive any `json:"destructiveHint"`
		OpenWorld   any `json:"openWorldHint"`
	} `json:"annotations"`
	Execution struct {
		TaskSupport string `json:"taskSupport"`
	} `json:"execution"`

	headers paramHeaders
}

// Tools returns the selected tools as they were last listed, in the server's
// order. The warnings say which were left out, and which patterns match nothing.
func (s *Server) Tools(selection backend.Selection) (specs []registry.Spec, warnings []string) {
	warnf := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	listed := s.listing.Load()
	if listed.endless {
		warnf("the list of tools never ends; only its first %d entries were read", len(listed.entries))
	}
	var tools []listedTool
	var chosen []backend.Item
	seen := map[string]bool{}
	for i, entry := range listed.entries {
		var tool listedTool
		// A field of the wrong type is skipped, and the others are read.
		_ = json.Unmarshal(entry, &tool)
		var headerErr error
		if listed.withParamHeaders {
			tool.headers, headerErr = readParamHeaders(tool.InputSchema)
		}
		switch {
		case tool.Name == "":
			warnf("tool number %d is left out: it has no name", i+1)
		case !selection.Includes(backend.Item{Name: tool.Name}):
		case seen[tool.Name]:
			warnf("tool %q is listed twice; the second is left out", tool.Name)
		case present(tool.InputSchema) && tool.InputSchema[0] != '{':
			warnf("tool %q is left out: its input schema is not an object", tool.Name)
		case tool.Execution.TaskSupport == "required":
			warnf("tool %q is left out: it runs only as an MCP task, which is not supported", tool.Name)
		case headerErr != nil:
			warnf("tool %q is left out: %v", tool.Name, headerErr)
		default:
			seen[tool.Name] = true
			tools = append(tools, tool)
			chosen = append(chosen, backend.Item{Name: tool.Name})
		}
	}
	for i, name := range selection.Names(chosen) {
		specs = append(specs, s.spec(name, tools[i]))
	}
	return specs, append(warnings, selection.Unmatched("include", selection.Include, "server", s.items())...)
}

// items returns all the server's tools, by their own names.
func (s *Server) items() (items []backend.Item) {
	for _, entry := range s.listing.Load().entries {
		var tool struct {
			Name string `json:"name"`
		}
		if json.Unmarshal(entry, &tool) == nil && tool.Name != "" {
			items = append(items, backend.Item{Name: tool.Name})
		}
	}
	return items
}

func (s *Server) spec(name string, tool listedTool) registry.Spec {
	if !present(tool.InputSchema) {
		tool.InputSchema = []byte(`{"type":"object"}`)
	}
	trim := strings.TrimSpace
	title := cmp.Or(trim(tool.Title), trim(tool.Annotations.Title))
	described := cmp.Or(trim(tool.Description), title)
	return registry.Spec{
		Name:        name,
		Title:       title,
		Description: cmp.Or(described, fmt.Sprintf("The %s tool of the %s server.", tool.Name, s.settings.Name)),
		InputSchema: tool.InputSchema,
		ReadOnly:    tool.Annotations.ReadOnly,
		Idempotent:  tool.Annotations.Idempotent,
		Destructive: hint(tool.Annotations.Destructive),
		OpenWorld:   hint(tool.Annotations.OpenWorld),
		Handler:     s.handler(tool),
		Effect: func(registry.Call) string {
			return fmt.Sprintf("the tool %s of the MCP server %s", tool.Name, s.settings.Name)
		},
	}
}

func hint(value any) *bool {
	if given, ok := value.(bool); ok {
		return &given
	}
	return nil
}

func present(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }
