package server

import (
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/internal/glob"
	"github.com/mcptools/mcp-tools/registry"
)

// toolsOf returns the present tools that p may use. Helper tools are for every agent.
func (s *Server) toolsOf(p *peer) []*registry.Tool {
	return slices.DeleteFunc(s.exec.Tools(), func(t *registry.Tool) bool {
		return !p.mayUse(t.Name) && !s.exec.IsHelper(t.Name)
	})
}

func (s *Server) mayCall(p *peer, params *mcp.CallToolParamsRaw) bool {
	if params.Meta[CallMetaKey] != nil {
		return s.mayResume(p, params.Name)
	}
	return p.mayUse(params.Name)
}

// mayResume also lets p go on with a call of a tool that a reload has removed, and with it the
// entry among p's tools. Only the executor knows how that call ended, and it checks whose it is.
func (s *Server) mayResume(p *peer, tool string) bool { return p.mayUse(tool) || !s.hasTool(tool) }

// mayStillCall reports whether p has kept its token, and its right to the tool, since its request arrived.
// The call of a tool that is gone is left to the executor, as in mayResume.
func (s *Server) mayStillCall(p *peer, tool string) bool {
	if p.recheck == nil {
		return true
	}
	now, known := p.recheck()
	isSameAgent := known && now.Has(Agent) && now.Name == p.template.Caller
	return isSameAgent && (glob.Any(now.Tools, tool) || s.exec.IsHelper(tool) || !s.hasTool(tool))
}

func (s *Server) hasTool(name string) bool {
	return slices.ContainsFunc(s.exec.Tools(), func(t *registry.Tool) bool { return t.Name == name })
}

func (s *Server) list(p *peer) []*mcp.Tool {
	tools, form := s.toolsOf(p), s.form.Load()
	listed := make([]*mcp.Tool, len(tools))
	for i, t := range tools {
		listed[i] = describe(t, form)
	}
	return listed
}

func describe(t *registry.Tool, form *listingForm) *mcp.Tool {
	tool := &mcp.Tool{
		Name:        t.Name,
		Title:       t.Title,
		Description: t.Description,
		Annotations: &mcp.ToolAnnotations{
			Title:           t.Title,
			ReadOnlyHint:    t.ReadOnly,
			IdempotentHint:  t.Idempotent,
			DestructiveHint: t.Destructive,
			OpenWorldHint:   t.OpenWorld,
		},
	}
	// A client refuses the whole list for one root that is not an object.
	if form.verbatim && rootType(t.Input.Declared()) == `"object"` {
		tool.InputSchema = t.Input.Declared()
	} else {
		tool.InputSchema, _ = t.Input.ListedFor(form.provider)
	}
	if form.verbatim {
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
