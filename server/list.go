package server

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema/openai"
)

// The resources that hold the caller's tools as a JSON array of OpenAI Chat
// Completions functions: strict where that loses nothing, and never strict.
const (
	StrictExportURI = "mcp-tools://export/strict"
	LooseExportURI  = "mcp-tools://export/loose"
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

func (s *Server) publishExports() {
	for _, export := range []struct {
		uri, name string
		strict    bool
	}{{StrictExportURI, "openai-tools-strict", true}, {LooseExportURI, "openai-tools-loose", false}} {
		resource := &mcp.Resource{
			URI: export.uri, Name: export.name, MIMEType: "application/json",
			Description: "This server's tools as OpenAI Chat Completions functions.",
		}
		s.sdk.AddResource(resource, func(ctx context.Context, _ *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			var functions []openai.Function
			for _, t := range s.toolsOf(peerFrom(ctx)) {
				functions = append(functions, openai.Export(t.Name, t.Description, t.Input, export.strict))
			}
			data, err := openai.Marshal(functions, openai.Chat)
			if err != nil {
				return nil, err
			}
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: export.uri, MIMEType: resource.MIMEType, Text: string(data)}}}, nil
		})
	}
}
