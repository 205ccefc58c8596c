// Package upstream is the backend that passes calls on to another MCP server,
// over stdio or streamable HTTP.
//
// A [Server] has the tools, and opens one session after another. A
// session is go-sdk's client over a link, which is a program or an endpoint.
package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// ConnectTimeout bounds the wait for a server to start and list its tools.
const ConnectTimeout = 20 * time.Second

var (
	errSlow   = fmt.Errorf("the server did not answer within %s", ConnectTimeout)
	errClosed = errors.New("the connection to the server was closed")
)

// Settings describe an upstream server. It has either an Argv or a URL.
type Settings struct {
	// Name identifies the server in logs.
	Name string

	// Argv is a program that speaks MCP on stdio. It runs in Dir, with Env added
	// to a minimal environment.
	Argv []string
	Dir  string
	Env  map[string]string

	// URL is a streamable HTTP endpoint. Headers go with every request.
	URL     string
	Headers map[string]string

	// ToolsChanged, if set, is called when [Server.Tools] has something new to say.
	ToolsChanged func()
	// Logger gets restarts and, at debug level, the program's stderr. It may be nil.
	Logger *slog.Logger

	// patience replaces defaultPatience in tests.
	patience time.Duration
	// stale signals that the tools should be listed again.
	stale chan struct{}
}

// A Server is a connection to an upstream server. It has one session at a time,
// and opens the next when a call finds the last one spent.
type Server struct {
	settings Settings
	open     context.Context // ends with Close
	stop     context.CancelFunc
	workers  sync.WaitGroup

	listing     atomic.Pointer[listing]
	listingLock *semaphore.Weighted // keeps an older listing from replacing a newer one

	mu     sync.Mutex
	latest *opening
}

// Connect starts or reaches the server and lists its tools. ctx bounds only that.
func Connect(ctx context.Context, s Settings) (*Server, error) {
	s.Logger = cmp.Or(s.Logger, slog.New(slog.DiscardHandler)).With("server", s.Name)
	s.patience = cmp.Or(s.patience, defaultPatience)
	s.stale = make(chan struct{}, 1)
	ctx, cancel := context.WithTimeoutCause(ctx, ConnectTimeout, errSlow)
	defer cancel()

	first, err := dial(ctx, s)
	if err != nil {
		return nil, err
	}
	listed, err := first.list(ctx)
	if err != nil {
		first.close()
		return nil, fmt.Errorf("list the tools: %w", first.explain(ctx, err))
	}
	server := &Server{settings: s, listingLock: semaphore.NewWeighted(1)}
	server.latest = &opening{done: make(chan struct{}), session: first}
	close(server.latest.done)
	server.open, server.stop = context.WithCancel(context.Background())
	server.workers.Go(func() { first.supervise(server.open) })
	server.listing.Store(listed)
	if s.ToolsChanged != nil {
		server.workers.Go(func() { server.followChanges(server.open) })
	}
	return server, nil
}

// Close ends the connection and the server's program. Calls in flight fail.
func (s *Server) Close() error {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.workers.Wait()
	return nil
}

func (s *Server) handler(tool listedTool) registry.Handler {
	return func(ctx context.Context, args schema.Arguments) (registry.Result, error) {
		raw, err := s.call(ctx, tool, args.JSON)
		if errors.Is(err, errNotDelivered) {
			raw, err = s.call(ctx, tool, args.JSON)
		}
		if refusal, ok := errors.AsType[*registry.ToolError](err); ok {
			return registry.Result{}, refusal
		}
		if err != nil {
			return registry.Result{}, fmt.Errorf("server %s: %w", s.settings.Name, err)
		}
		return readResult(raw)
	}
}

func (s *Server) call(ctx context.Context, tool listedTool, arguments json.RawMessage) (json.RawMessage, error) {
	live, err := s.session(ctx)
	if err != nil {
		return nil, err
	}
	return live.callTool(ctx, tool, arguments)
}
