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
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/glob"
	"github.com/mcptools/mcp-tools/schema"
)

// Options configure a server. The zero value works.
type Options struct {
	// Name and Version are what the server tells clients about itself.
	Name, Version string
	// Verbatim lists schemas as they were declared, and output schemas too.
	// The default is the form that stock CAMEL passes to its model unharmed.
	Verbatim bool
	// Provider, without Verbatim, is whose models that form is for.
	Provider schema.Provider
	// Logger hears why a request was refused. The default is [slog.Default].
	Logger *slog.Logger
	// Trace, if set, is told of each request.
	Trace Tracer
}

// A Server is safe for concurrent use.
type Server struct {
	exec *executor.Executor
	opts Options
	// sdk serves HTTP. Each stdio connection has its own.
	sdk  *mcp.Server
	form atomic.Pointer[listingForm]

	budget    *budget
	httpCalls httpCalls
}

// New returns a server for the tools of exec, whichever they are at each request.
// When [executor.Executor.Reload] changes their listing, stdio clients are notified.
func New(exec *executor.Executor, opts Options) *Server {
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	s := &Server{exec: exec, opts: opts, budget: newBudget(exec.AnswerWithin)}
	s.SetListing(opts.Verbatim, opts.Provider)
	// Stateless HTTP has no connection on which to notify a client.
	s.sdk = s.newSDK(&mcp.ToolCapabilities{ListChanged: false})
	return s
}

func (s *Server) newSDK(tools *mcp.ToolCapabilities) *mcp.Server {
	sdk := mcp.NewServer(
		&mcp.Implementation{Name: cmp.Or(s.opts.Name, "mcp-tools"), Version: cmp.Or(s.opts.Version, "unknown")},
		&mcp.ServerOptions{
			Capabilities: &mcp.ServerCapabilities{Tools: tools, Resources: &mcp.ResourceCapabilities{}},
			// What a client is shown depends on who it is.
			SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
		})
	sdk.AddReceivingMiddleware(s.middleware)
	if s.opts.Trace != nil {
		sdk.AddReceivingMiddleware(s.opts.Trace.middleware)
	}
	s.publishExports(sdk)
	return sdk
}

// middleware survives a panic, and refuses the prompts that the server does not declare.
// It lists and calls tools itself, so that the SDK keeps no copy that a reload would outdate.
func (s *Server) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (result mcp.Result, err error) {
		defer func() {
			if value := recover(); value != nil {
				s.opts.Logger.Error("request failed", "method", method,
					"cause", fmt.Sprintf("panic: %v\n%s", value, debug.Stack()))
				result, err = nil, &jsonrpc.Error{
					Code: jsonrpc.CodeInternalError, Message: "internal error",
					Data: errorData(executor.InternalError, ""),
				}
			}
		}()
		if strings.HasPrefix(method, "prompts/") {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "this server has no prompts"}
		}
		if call, ok := req.(*mcp.CallToolRequest); ok {
			return s.call(ctx, call)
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
	// recheck, unless nil, is [HTTPOptions.Recheck] for this peer.
	recheck func() (Identity, bool)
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
