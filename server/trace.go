package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/executor"
)

// A Tracer is called as each MCP request begins. It returns the context to serve
// the request in, and a function to call at its end. No argument or result
// reaches it.
type Tracer func(ctx context.Context, start SpanStart) (context.Context, func(SpanEnd))

// A SpanStart describes a request. Meta and Header are where a client puts its traceparent.
type SpanStart struct {
	Method, ProtocolVersion string
	// RequestID is the JSON-RPC id, and empty for a notification.
	RequestID string
	// ResourceURI is set for resources/read.
	ResourceURI string
	Meta        map[string]any
	// Header is nil on stdio.
	Header http.Header
}

// A SpanEnd describes an answer.
type SpanEnd struct {
	// Tool, Caller and CallID are set for a call of a tool that exists.
	Tool, Caller, CallID string
	// Kind is empty unless the executor answered with an error.
	Kind executor.Kind
	// Code is that of a JSON-RPC error, and otherwise zero.
	Code int64
}

type spanKey struct{}

func (t Tracer) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		ctx, finish := t(ctx, describeRequest(method, req))
		var end SpanEnd
		result, err := next(context.WithValue(ctx, spanKey{}, &end), method, req)
		if coded, ok := errors.AsType[*jsonrpc.Error](err); ok {
			end.Code = coded.Code
		} else if err != nil && end.Kind != executor.Cancelled {
			end.Code = jsonrpc.CodeInternalError
		}
		finish(end)
		return result, err
	}
}

func describeRequest(method string, req mcp.Request) SpanStart {
	start := SpanStart{Method: method}
	if mcp.HasParams(req) {
		start.Meta = req.GetParams().GetMeta()
	}
	if extra := req.GetExtra(); extra != nil {
		start.Header = extra.Header
	}
	if id := req.GetID(); id.IsValid() {
		start.RequestID = fmt.Sprint(id.Raw())
	}
	if read, ok := req.GetParams().(*mcp.ReadResourceParams); ok && read != nil {
		start.ResourceURI = read.URI
	}
	if versioned, ok := req.(interface{ ProtocolVersion() string }); ok {
		start.ProtocolVersion = versioned.ProtocolVersion()
	}
	return start
}

// traceReply tells the request's span, if it has one, how a call was answered.
func traceReply(ctx context.Context, req executor.Request, reply executor.Reply) {
	end, traced := ctx.Value(spanKey{}).(*SpanEnd)
	if !traced {
		return
	}
	if reply.Err != nil {
		if reply.Err.Kind == executor.UnknownTool {
			return // Its name is the client's own text, which must not name a span.
		}
		end.Kind = reply.Err.Kind
	}
	end.Tool, end.Caller, end.CallID = req.Tool, req.Caller, reply.CallID
}
