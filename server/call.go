package server

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/redact"
)

// call answers tools/call. Of what the client sent, it reads the name, the
// arguments and a few keys of _meta; elicitation answers and the like mean nothing here.
func (s *Server) call(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	p, params := peerFrom(ctx), req.Params
	request := p.template
	request.Tool = params.Name
	request.Received = p.carrier.frameOf(req.ID).received
	metaErr := readMeta(params.Meta, &request)
	isAllowed := func() bool { return s.mayStillCall(p, params.Name) }
	isHelper := s.exec.IsHelper(params.Name)
	if isHelper {
		isAllowed = s.admitHelper(p, &request).isStillAllowed
	}
	// The call is listed before it is checked, so that no reload can come between the two unnoticed.
	if p.cancellable != nil {
		name, listed := p.callName(req.ID), &httpCall{stopWaiting: make(chan struct{}), isAllowed: isAllowed}
		p.cancellable.add(name, listed)
		defer p.cancellable.remove(name, listed)
		request.StopWaiting = listed.stopWaiting
	}
	if !isHelper && !s.mayCall(p, params) || !isAllowed() {
		s.opts.Logger.Warn("request refused", "reason", "the tool is not among the agent's tools",
			"tool", redact.HeadForLog(params.Name, 200), "caller", p.template.Caller)
		s.recordRefusal(ctx, req, request, executor.UnknownTool, "The tool is not among this agent's tools.")
		return nil, invalidParams("unknown tool %q", params.Name)
	}
	if metaErr != nil {
		s.recordRefusal(ctx, req, request, executor.ToolArgsInvalid, metaErr.Error())
		return nil, metaErr
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.present, cancel)()

	reply := s.serve(ctx, req, request)
	traceReply(ctx, request, reply)
	if err := cmp.Or(ctx.Err(), p.present.Err()); err != nil {
		if reply.Written != nil {
			reply.Written(false)
		}
		return nil, err
	}
	if reply.Written != nil {
		p.carrier.expect(req.ID, reply.Written)
	}
	if reply.Err != nil {
		return renderError(reply.Err)
	}
	return render(reply.Result, s.outputSchema(request.Tool)), nil
}

// serve gives a call to the executor, once the budget has room for its arguments.
func (s *Server) serve(ctx context.Context, req *mcp.CallToolRequest, request executor.Request) executor.Reply {
	f := peerFrom(ctx).carrier.frameOf(req.ID)
	if request.Resume != "" {
		f.releaseArguments() // Those of a resume are never read, so it needs no room.
	} else {
		arguments, ok := f.arguments(ctx, req.Params.Arguments)
		if !ok {
			refusal := s.noRoom(ctx, request, f.size)
			s.exec.RecordRefusal(ctx, request, refusal)
			return executor.Reply{Err: refusal}
		}
		request.Arguments = arguments
	}
	if token := req.Params.GetProgressToken(); token != nil {
		relay := newProgressRelay(ctx, req.Session, token)
		defer relay.stop()
		request.Progress = relay.report
	}
	return s.exec.Serve(ctx, request)
}

// recordRefusal logs a call that the executor is not given.
func (s *Server) recordRefusal(
	ctx context.Context, req *mcp.CallToolRequest, request executor.Request, kind executor.Kind, message string,
) {
	request.Arguments, _ = peerFrom(ctx).carrier.frameOf(req.ID).arguments(ctx, req.Params.Arguments)
	s.exec.RecordRefusal(ctx, request, &executor.Error{Kind: kind, Message: message})
}

// noRoom speaks of this request alone, which may be the retry of a call that is running.
func (s *Server) noRoom(ctx context.Context, request executor.Request, size int) *executor.Error {
	if ctx.Err() != nil {
		return &executor.Error{Kind: executor.Cancelled, Message: "The request was cancelled, and started nothing."}
	}
	s.opts.Logger.Warn("request refused", "reason", "the server is at its limit of bytes in flight",
		"tool", request.Tool, "caller", request.Caller, "bytes", size)
	return &executor.Error{
		Kind: executor.RunLimitExceeded,
		Message: "The server is at its limit of bytes in flight, so this request started nothing. " +
			"An earlier call with the same arguments is not affected. Call again in a moment, with the same arguments.",
	}
}
