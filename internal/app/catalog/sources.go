package catalog

import (
	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/backend/command"
	"github.com/mcptools/mcp-tools/internal/app/backend/filediff"
	"github.com/mcptools/mcp-tools/internal/app/backend/httpcall"
	"github.com/mcptools/mcp-tools/internal/app/backend/openapi"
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
	openapi.Source,
	filediff.Source,
}

// Syntax returns the keys that the backends add to a manifest.
func Syntax() manifest.Syntax {
	type readers = map[string]manifest.Reader
	syntax := manifest.Syntax{Backends: readers{}, Previews: readers{}, Sections: readers{}}
	for _, s := range sources {
		readTool := func(p *manifest.Parser, n *manifest.Node) any { return s.ReadTool(p, n) }
		if s.ToolKey != "" && s.Role != backend.RunsPreviews {
			syntax.Backends[s.ToolKey] = readTool
		}
		if s.ToolKey != "" && s.Role != backend.RunsTools {
			syntax.Previews[s.ToolKey] = readTool
		}
		if s.SectionKey != "" {
			syntax.Sections[s.SectionKey] = func(p *manifest.Parser, n *manifest.Node) any {
				return s.ReadSection(p, n)
			}
		}
	}
	return syntax
}
