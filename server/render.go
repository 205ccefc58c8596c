package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
)

// render puts the whole answer in the first block, because CAMEL reads no other.
// output is the tool's output schema, if that is listed.
func render(r registry.Result, output json.RawMessage) *mcp.CallToolResult {
	text := r.String()
	if text == "" && len(r.Media) > 0 {
		text = fmt.Sprintf("The result is attached, as %s.", r.Media[0].MIMEType)
	}
	result := &mcp.CallToolResult{
		Content:           []mcp.Content{&mcp.TextContent{Text: text}},
		StructuredContent: structuredContent(r, output),
	}
	for _, m := range r.Media {
		result.Content = append(result.Content, renderMedia(m))
	}
	if r.Note != "" {
		result.Content = append(result.Content, &mcp.TextContent{Text: r.Note})
	}
	return result
}

func renderMedia(m registry.Media) mcp.Content {
	resource := &mcp.ResourceContents{URI: cmp.Or(m.URI, "mcp-tools://result"), MIMEType: m.MIMEType}
	switch {
	case m.IsText():
		resource.Text = string(m.Data)
	case m.URI == "" && strings.HasPrefix(m.MIMEType, "image/"):
		return &mcp.ImageContent{MIMEType: m.MIMEType, Data: m.Data}
	case m.URI == "" && strings.HasPrefix(m.MIMEType, "audio/"):
		return &mcp.AudioContent{MIMEType: m.MIMEType, Data: m.Data}
	default:
		resource.Blob = m.Data
	}
	return &mcp.EmbeddedResource{Resource: resource}
}

func renderError(err *executor.Error) (*mcp.CallToolResult, error) {
	switch {
	case err.Kind == executor.UnknownTool:
		return nil, invalidParams("%s", err.Message)
	case err.Kind.Raised():
		data := errorData(err.Kind, err.Resume)
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Message, Data: data}
	}
	result := &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: string(err.JSON())}}}
	if err.Resume != "" {
		result.Meta = mcp.Meta{CallMetaKey: err.Resume}
		if err.GivenUp {
			result.Meta[TimeoutMetaKey] = 0
		}
	}
	return result, nil
}

// errorData is the data of a raised error. resume, unless empty, is the token of a call that may still be open.
func errorData(kind executor.Kind, resume string) json.RawMessage {
	fields := map[string]string{"kind": string(kind)}
	if resume != "" {
		fields[CallMetaKey] = resume
	}
	data, _ := json.Marshal(fields) // Strings always marshal.
	return data
}
