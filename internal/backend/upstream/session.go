package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/internal/backend"
	"github.com/mcptools/mcp-tools/registry"
)

const (
	// maxMessage bounds one message from a server.
	maxMessage = 32 << 20

	// handshakeVersion is the last version of MCP that opens with initialize. It is
	// tried first, because some older servers die of the newer opening.
	handshakeVersion = "2025-11-25"
)

// errNotDelivered marks a call that certainly never reached the server's tool.
// No other may be sent again.
var errNotDelivered = errors.New("the call was not delivered")

// A link carries messages to a server.
type link interface {
	mcp.Connection
	// negotiated tells the link the protocol version, before any later request.
	negotiated(version string)
	// explain adds what the link knows of a failure's cause.
	explain(err error) error
}

// A session is one life of a connection to a server.
type session struct {
	client  *mcp.ClientSession
	tap     *tap
	closing sync.Once
}

func dial(ctx context.Context, s Settings) (*session, error) {
	opened, err := dialVersion(ctx, s, handshakeVersion)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && wantsNewerVersion(refusal) {
		return dialVersion(ctx, s, "")
	}
	return opened, err
}

func wantsNewerVersion(refusal *jsonrpc.Error) bool {
	return refusal.Code == mcp.CodeUnsupportedProtocolVersion || refusal.Code == jsonrpc.CodeMethodNotFound
}

func dialVersion(ctx context.Context, s Settings, version string) (*session, error) {
	openLink := startProgram
	if s.URL != "" {
		openLink = openEndpoint
	}
	l, err := openLink(s)
	if err != nil {
		return nil, err
	}
	opened := &session{tap: &tap{link: l, exchanges: map[jsonrpc.ID]*exchange{}}}
	// No capabilities: a server cannot sample, elicit or ask for roots through us.
	client := mcp.NewClient(&mcp.Implementation{Name: "mcp-tools", Version: "1"},
		&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	opened.client, err = client.Connect(ctx, opened.tap, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		_ = l.Close()
		return nil, opened.explain(ctx, err)
	}
	return opened, nil
}

func (s *session) close() {
	s.closing.Do(func() {
		_ = s.tap.Close() // First, because the client waits for the calls in flight.
		_ = s.client.Close()
	})
}

func (s *session) explain(ctx context.Context, err error) error {
	switch {
	case errors.Is(context.Cause(ctx), errSlow):
		err = errSlow
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err() // The server is not at fault.
	}
	return s.tap.explain(err)
}

func (s *session) listTools(ctx context.Context, cursor string) (json.RawMessage, error) {
	return s.request(ctx, &exchange{}, func(ctx context.Context) error {
		_, err := s.client.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		return err
	})
}

func (s *session) callTool(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	x := &exchange{
		token:    fmt.Sprint("call-", s.tap.tokens.Add(1)),
		progress: func(p registry.Progress) { registry.ReportProgress(ctx, p) },
	}
	params := &mcp.CallToolParams{Name: name, Arguments: arguments}
	params.SetProgressToken(x.token)
	return s.request(ctx, x, func(ctx context.Context) error {
		_, err := s.client.CallTool(ctx, params)
		return err
	})
}

// request makes one request through the client, and returns its result as it was sent.
func (s *session) request(ctx context.Context, x *exchange, send func(context.Context) error) (json.RawMessage, error) {
	err := send(context.WithValue(ctx, exchangeKey{}, x))
	result := s.tap.finish(x)
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() == nil && !x.delivered.Load():
		s.tap.ended.Store(true)
		return nil, fmt.Errorf("%w: %w", errNotDelivered, backend.WithoutURL(err))
	}
	return nil, backend.WithoutURL(err)
}
