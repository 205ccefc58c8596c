// Package server publishes an executor's tools over MCP.
//
// [Server.ServeStdio] serves one client on a pair of streams, and
// [Server.Handler] any number over stateless streamable HTTP. Both speak every
// protocol version that the MCP Go SDK does, and hand each call to the executor.
package server

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/glob"
	"github.com/mcptools/mcp-tools/registry"
)

// Options configure a server. The zero value works.
type Options struct {
	// Name and Version are what the server tells clients about itself.
	Name, Version string
	// Verbatim lists schemas as they were declared, and output schemas too.
	// The default is the form that stock CAMEL passes to its model unharmed.
	Verbatim bool
	// Logger hears why a request was refused. The default is [slog.Default].
	Logger *slog.Logger
	// Trace, if set, is told of each request.
	Trace Tracer
}

// A Server is safe for concurrent use.
type Server struct {
	exec *executor.Executor
	opts Options
	sdk  *mcp.Server

	budget    *budget
	httpCalls httpCalls

	mu sync.Mutex
	// published counts the executor's tools that the SDK knows.
	published int
}

// New returns a server for the tools of exec. A tool that is registered later
// can be called once a client has listed it.
func New(exec *executor.Executor, opts Options) *Server {
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	s := &Server{exec: exec, opts: opts, budget: newBudget(exec.AnswerWithin())}
	s.sdk = mcp.NewServer(
		&mcp.Implementation{Name: cmp.Or(opts.Name, "mcp-tools"), Version: cmp.Or(opts.Version, "unknown")},
		&mcp.ServerOptions{
			PageSize:     registry.MaxTools + 1,
			Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Resources: &mcp.ResourceCapabilities{}},
			// What a client is shown depends on who it is.
			SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
		})
	s.sdk.AddReceivingMiddleware(s.middleware)
	if opts.Trace != nil {
		s.sdk.AddReceivingMiddleware(opts.Trace.middleware)
	}
	s.publish(exec.Tools())
	s.publishExports()
	return s
}

// middleware does what the SDK leaves undone: it survives a panic, refuses the
// prompts that it does not declare, and lists tools in their own order.
func (s *Server) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (result mcp.Result, err error) {
		defer func() {
			if value := recover(); value != nil {
				s.opts.Logger.Error("request failed", "method", method, "cause", fmt.Sprintf("panic: %v\n%s", value, debug.Stack()))
				result, err = nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "internal error", Data: errorData(executor.InternalError, "")}
			}
		}()
		if strings.HasPrefix(method, "prompts/") {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "this server has no prompts"}
		}
		result, err = next(ctx, method, req)
		if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
			list.Tools = s.list(peerFrom(ctx))
		}
		return result, err
	}
}

// A peer is a client as its transport knows it.
type peer struct {
	// identity is nil where there is no authentication.
	identity *Identity
	// template has what the transport says of each of the peer's calls.
	template executor.Request
	// present ends when no answer can reach the peer any more.
	present context.Context
	// cancellable is where the peer's calls are listed, if the SDK cannot cancel them.
	cancellable *httpCalls
	carrier     carrier
}

// A carrier is the part of a transport that a call needs. The id is that of the call's request.
type carrier interface {
	// frameOf returns the frame in which the request came.
	frameOf(id jsonrpc.ID) *frame
	// expect arranges for written to be told whether the answer went out.
	expect(id jsonrpc.ID, written func(bool))
}

func (p *peer) callName(id jsonrpc.ID) callName {
	return callName{caller: p.template.Caller, run: p.template.RunID, id: id}
}

type peerKey struct{}

func (p *peer) attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, peerKey{}, p)
}

func peerFrom(ctx context.Context) *peer { return ctx.Value(peerKey{}).(*peer) }

func (p *peer) mayUse(tool string) bool { return p.identity == nil || glob.Any(p.identity.Tools, tool) }
