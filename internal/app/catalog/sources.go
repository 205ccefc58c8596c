package catalog

import (
	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/backend/command"
	"github.com/mcptools/mcp-tools/internal/app/backend/httpcall"
	"github.com/mcptools/mcp-tools/internal/app/backend/sqlquery"
	"github.com/mcptools/mcp-tools/internal/app/backend/upstream"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
)

// sources are all the kinds of backend.
var sources = []backend.Source{
	command.Source,
	httpcall.Source,
	sqlquery.Source,
	upstream.Source,
}

// Syntax returns the keys that the backends add to a manifest.
func Syntax() manifest.Syntax {
	syntax := manifest.Syntax{Backends: map[string]manifest.Reader{}, Sections: map[string]manifest.Reader{}}
	for _, s := range sources {
		if s.ToolKey != "" {
			syntax.Backends[s.ToolKey] = func(p *manifest.Parser, n *manifest.Node) any { return s.ReadTool(p, n) }
		}
		if s.SectionKey != "" {
			syntax.Sections[s.SectionKey] = func(p *manifest.Parser, n *manifest.Node) any {
				return s.ReadSection(p, n)
			}
		}
	}
	return syntax
}
