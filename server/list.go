package server

import (
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/registry"
)

// publish routes calls of tools, which only ever grow at the end, to the
// executor. The SDK needs no more of a tool than its name: list describes it.
func (s *Server) publish(tools []*registry.Tool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; s.published < len(tools); s.published++ {
		s.sdk.AddTool(&mcp.Tool{Name: tools[s.published].Name, InputSchema: json.RawMessage(`{"type":"object"}`)}, s.call)
	}
}

func (s *Server) toolsOf(p *peer) []*registry.Tool {
	tools := s.exec.Tools()
	s.publish(tools)
	return slices.DeleteFunc(tools, func(t *registry.Tool) bool { return !p.mayUse(t.Name) })
}

func (s *Server) list(p *peer) []*mcp.Tool {
	tools := s.toolsOf(p)
	listed := make([]*mcp.Tool, len(tools))
	for i, t := range tools {
		listed[i] = s.describe(t)
	}
	return listed
}

func (s *Server) describe(t *registry.Tool) *mcp.Tool {
	tool := &mcp.Tool{
		Name:        t.Name,
		Description: t.Description,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.ReadOnly, IdempotentHint: t.Idempotent},
	}
	// A client refuses the whole list for one root that is not an object.
	if s.opts.Verbatim && rootType(t.Input.Declared()) == `"object"` {
		tool.InputSchema = t.Input.Declared()
	} else {
		tool.InputSchema = t.Input.Listed()
	}
	if s.opts.Verbatim {
		tool.OutputSchema = structuredSchema(t.OutputSchema)
	}
	return tool
}

// rootType returns the JSON of a schema's type keyword.
func rootType(schema json.RawMessage) string {
	var root map[string]json.RawMessage
	_ = json.Unmarshal(schema, &root) // What is no object has no type.
	return string(root["type"])
}
