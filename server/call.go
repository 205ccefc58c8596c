package server

import (
	"cmp"
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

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
