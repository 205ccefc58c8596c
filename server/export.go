package server

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/internal/export"
)

// The resources that hold the caller's tools as a JSON array of OpenAI Chat
// Completions functions: strict where that loses nothing, and never strict.
const (
	StrictExportURI = export.StrictURI // mcp-tools://export/strict
	LooseExportURI  = export.LooseURI  // mcp-tools://export/loose
)

func (s *Server) publishExports(sdk *mcp.Server) {
	for _, format := range export.Formats {
		for _, resource := range format.Resources {
			s.publishExport(sdk, format, resource)
		}
	}
}

func (s *Server) publishExport(sdk *mcp.Server, format export.Format, resource export.Resource) {
	listed := &mcp.Resource{
		URI:         resource.URI,
		Name:        resource.Name,
		MIMEType:    "application/json",
		Description: "This server's tools as " + format.Title + ".",
	}
	sdk.AddResource(listed, func(ctx context.Context, _ *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		output, err := format.Write(s.toolsOf(peerFrom(ctx)), resource.Strict)
		if err != nil {
			return nil, err
		}
		contents := &mcp.ResourceContents{URI: listed.URI, MIMEType: listed.MIMEType, Text: string(output.JSON)}
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, nil
	})
}
