package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
)

// CallMetaKey is the key in _meta of a call-again answer's token. A request
// that sends it back gets that call's state, and never starts another call.
const CallMetaKey = "mcp-tools/call"

// call answers tools/call. Of what the client sent, it reads the name, the
// arguments and two tokens; elicitation answers and the like mean nothing here.
func (s *Server) call(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	p, params := peerFrom(ctx), req.Params
	if !p.mayUse(params.Name) {
		s.opts.Logger.Warn("request refused", "reason", "the tool is not among the agent's tools", "tool", params.Name, "caller", p.template.Caller)
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("unknown tool %q", params.Name)}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.present, cancel)()

	request := p.template
	request.Tool, request.Arguments = params.Name, params.Arguments
	if token := params.Meta[CallMetaKey]; token != nil {
		// A garbled token must not pass for no token, which would start a new call.
		if request.Resume, _ = token.(string); request.Resume == "" {
			request.Resume = "garbled"
		}
	}
	if token := params.GetProgressToken(); token != nil {
		request.Progress = func(report registry.Progress) {
			// Progress is a courtesy: the call goes on without it.
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: report.Done, Total: report.Total, Message: report.Message,
			})
		}
	}

	reply := s.exec.Serve(ctx, request)
	traceReply(ctx, request, reply)
	if err := cmp.Or(ctx.Err(), p.present.Err()); err != nil {
		if reply.Written != nil {
			reply.Written(false)
		}
		return nil, err
	}
	if reply.Written != nil {
		p.expect(req, reply.Written)
	}
	if reply.Err != nil {
		return renderError(reply.Err)
	}
	return render(reply.Result), nil
}

// render puts the whole answer in the first block, because CAMEL reads no other.
func render(r registry.Result) *mcp.CallToolResult {
	text := r.String()
	if text == "" && len(r.Media) > 0 {
		text = fmt.Sprintf("The result is attached, as %s.", r.Media[0].MIMEType)
	}
	result := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
	switch {
	case r.JSON == nil:
	case r.JSON[0] == '{':
		result.StructuredContent = r.JSON
	default:
		result.StructuredContent = json.RawMessage(`{"result":` + text + `}`)
	}
	for _, m := range r.Media {
		result.Content = append(result.Content, renderMedia(m))
	}
	return result
}

func renderMedia(m registry.Media) mcp.Content {
	switch {
	case m.IsText():
		return &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: m.URI, MIMEType: m.MIMEType, Text: string(m.Data)}}
	case m.URI == "" && strings.HasPrefix(m.MIMEType, "image/"):
		return &mcp.ImageContent{MIMEType: m.MIMEType, Data: m.Data}
	case m.URI == "" && strings.HasPrefix(m.MIMEType, "audio/"):
		return &mcp.AudioContent{MIMEType: m.MIMEType, Data: m.Data}
	}
	return &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: cmp.Or(m.URI, "mcp-tools://result"), MIMEType: m.MIMEType, Blob: m.Data}}
}

func renderError(err *executor.Error) (*mcp.CallToolResult, error) {
	switch {
	case err.Kind == executor.UnknownTool:
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Message}
	case err.Kind.Raised():
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Message, Data: kindData(err.Kind)}
	}
	result := &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: string(err.JSON())}}}
	if err.Resume != "" {
		result.Meta = mcp.Meta{CallMetaKey: err.Resume}
	}
	return result, nil
}

func kindData(kind executor.Kind) json.RawMessage {
	return json.RawMessage(`{"kind":"` + kind + `"}`)
}
