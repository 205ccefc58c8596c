// Package upstream is the backend that passes calls on to another MCP server,
// over stdio, streamable HTTP or the older HTTP+SSE.
//
// A [Server] has the tools, and opens one session after another. A
// session is go-sdk's client over a link, which is a program, an endpoint or an sseLink.
package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mcptools/mcp-tools/internal/app/backend/oauth"
	"github.com/mcptools/mcp-tools/internal/proc/confine"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

var errClosed = errors.New("the connection to the server was closed")

// Settings describe an upstream server. It has either an Argv or a URL.
type Settings struct {
	// Name identifies the server in logs.
	Name string

	// Argv is a program that speaks MCP on stdio. It runs in Dir, with Env added
	// to a minimal environment.
	Argv []string
	Dir  string
	Env  map[string]string
	// Sandbox is nil for a program that runs unconfined.
	Sandbox *confine.Sandbox

	// URL is a streamable HTTP endpoint or, with SSE, a stream of the older transport.
	URL string
	SSE bool
	// Headers go with every request, and so does a token if OAuth is set.
	Headers map[string]string
	OAuth   oauth.Settings

	// StartTimeout bounds each wait for the server to start and list its tools. Zero means 20 seconds.
	StartTimeout time.Duration
	// Optional says to go on without the server's tools until it starts.
	Optional bool

	// ToolsChanged, if set, is called when [Server.Tools] has something new to say.
	ToolsChanged func()
	// Logger gets restarts and, at debug level, the program's stderr. It may be nil.
	Logger *slog.Logger

	// patience replaces defaultPatience in tests.
	patience time.Duration
	// stale signals that the tools should be listed again.
	stale chan struct{}
	// tokens is nil without OAuth. Every session shares it.
	tokens *oauth.Client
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

	mu          sync.Mutex
	latest      *opening
	unavailable error // nil once the server has started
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
		if err != nil {
			return registry.Result{}, s.explain(err)
		}
		result, err := readResult(raw)
		if err != nil {
			return result, s.explain(err)
		}
		return result, nil
	}
}

// explain adds any sandbox to a call's error, and the server's name to one that is not for the model.
func (s *Server) explain(err error) error {
	note := s.settings.Sandbox.Note()
	if refusal, ok := errors.AsType[*registry.ToolError](err); ok {
		explained := *refusal
		explained.Message += note
		return &explained
	}
	return fmt.Errorf("server %s: %w%s", s.settings.Name, err, note)
}

func (s *Server) call(ctx context.Context, tool listedTool, arguments json.RawMessage) (json.RawMessage, error) {
	live, err := s.session(ctx)
	if err != nil {
		return nil, err
	}
	return live.callTool(ctx, tool, arguments)
}
