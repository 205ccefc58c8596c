// Package upstream is the backend that passes calls on to another MCP server,
// over stdio or streamable HTTP.
package upstream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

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

	// Prefix goes before each tool's name.
	Prefix string
	// Include holds globs of the upstream's own tool names. Empty means all.
	Include []string
	// Logger gets restarts and, at debug level, the program's stderr. It may be nil.
	Logger *slog.Logger
}

// A Server is an upstream server, and its tools as they were when it was connected.
type Server struct {
	settings Settings
	tools    []registry.Spec
	warnings []string

	open  context.Context // ends with Close
	close context.CancelFunc

	lock    chan struct{} // guards session; a caller can stop waiting for it
	session *session
}

// Connect starts or reaches the server and lists its tools. ctx bounds only that.
func Connect(ctx context.Context, s Settings) (*Server, error) {
	if (len(s.Argv) == 0) == (s.URL == "") {
		return nil, errors.New("give either a command or a url")
	}
	if s.Logger == nil {
		s.Logger = slog.New(slog.DiscardHandler)
	}
	s.Logger = s.Logger.With("server", s.Name)
	ctx, cancel := context.WithTimeoutCause(ctx, ConnectTimeout, errSlow)
	defer cancel()

	first, err := dial(ctx, s)
	if err != nil {
		return nil, err
	}
	server := &Server{settings: s, session: first, lock: make(chan struct{}, 1)}
	listed, err := server.list(ctx)
	if err != nil {
		first.close()
		return nil, fmt.Errorf("list the tools: %w", first.explain(ctx, err))
	}
	server.open, server.close = context.WithCancel(context.Background())
	server.adopt(listed)
	return server, nil
}

// Tools returns the included tools, in the server's order.
func (s *Server) Tools() []registry.Spec { return slices.Clone(s.tools) }

// Warnings say which tools were left out, and which patterns match nothing.
func (s *Server) Warnings() []string { return slices.Clone(s.warnings) }

// Close ends the connection and the server's program. Calls in flight fail.
func (s *Server) Close() error {
	s.close()
	s.lock <- struct{}{}
	defer func() { <-s.lock }()
	s.session.close()
	return nil
}

// handler returns the handler of the tool that the server calls name.
func (s *Server) handler(name string) registry.Handler {
	return func(ctx context.Context, args schema.Arguments) (registry.Result, error) {
		raw, err := s.call(ctx, name, args)
		if errors.Is(err, errNotDelivered) {
			raw, err = s.call(ctx, name, args)
		}
		if err != nil {
			return registry.Result{}, fmt.Errorf("server %s: %w", s.settings.Name, err)
		}
		return readResult(raw)
	}
}

func (s *Server) call(ctx context.Context, name string, args schema.Arguments) ([]byte, error) {
	live, err := s.live(ctx)
	if err != nil {
		return nil, err
	}
	raw, err := live.callTool(ctx, name, args.JSON)
	if err != nil {
		return nil, live.explain(ctx, err)
	}
	return raw, nil
}

// live returns the session, after replacing it if it has ended.
func (s *Server) live(ctx context.Context) (*session, error) {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.open.Err() != nil {
		return nil, errClosed
	}
	if !s.session.tap.ended.Load() {
		return s.session, nil
	}
	s.settings.Logger.Warn("the upstream server went away; connecting again")
	s.session.close()
	ctx, cancel := context.WithTimeoutCause(ctx, ConnectTimeout, errSlow)
	defer cancel()
	defer context.AfterFunc(s.open, cancel)()
	next, err := dial(ctx, s.settings)
	if err != nil {
		return nil, fmt.Errorf("connect again: %w", err)
	}
	s.session = next
	return next, nil
}
