package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// maxMessage bounds one message from a server.
	maxMessage = 32 << 20

	// handshakeVersion is the last version of MCP that opens with initialize. It is
	// tried first, because some older servers die of the newer opening.
	handshakeVersion = "2025-11-25"
)

const (
	methodInitialize = "initialize"
	methodDiscover   = "server/discover"
	methodCallTool   = "tools/call"
)

// errNotDelivered marks a call that certainly had no effect, and whose session
// is of no more use. No other may be sent again.
var errNotDelivered = errors.New("the call was not delivered")

// A link carries messages to a server.
type link interface {
	mcp.Connection
	// unread reports whether the server certainly never read a request that was sent, and never will.
	unread(x *exchange) bool
	// explain adds what the link knows of a failure's cause.
	explain(err error) error
}

// A session is one life of a connection to a server. It is opened by [dial], and
// takes calls until its gate shuts: the link ends, or the server forgets the
// session, moves or hangs. [session.supervise] closes it after its last call.
type session struct {
	settings Settings
	client   *mcp.ClientSession
	tap      *tap
	gate     *gate
	tokens   atomic.Int64
	closing  sync.Once

	// unanswered signals that a call has ended with no word from the server.
	unanswered chan struct{}
	mu         sync.Mutex
	busyUntil  time.Time // the latest deadline of such a call
}

func dial(ctx context.Context, s Settings) (*session, error) {
	opened, err := dialVersion(ctx, s, handshakeVersion)
	if !s.SSE && mayWantNewerVersion(err) {
		opened, err = dialVersion(ctx, s, "")
	}
	switch statusOf(err) {
	case http.StatusOK, http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed:
		return nil, fmt.Errorf("%w; a url that ends in /mcp is usually streamable HTTP, and one that ends in /sse "+
			"needs `transport: sse`", err)
	}
	return opened, err
}

// mayWantNewerVersion reports whether err is how a server without the handshake may refuse it: for
// its version or its method, or for lacking the headers and the _meta that every request now has.
func mayWantNewerVersion(err error) bool {
	switch errorCode(err) {
	case mcp.CodeUnsupportedProtocolVersion, mcp.CodeHeaderMismatch, mcp.CodeMissingRequiredClientCapabilities,
		jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams, jsonrpc.CodeInvalidRequest:
		return true
	}
	return statusOf(err) == http.StatusBadRequest
}

func openLink(ctx context.Context, s Settings) (link, error) {
	switch {
	case s.URL == "":
		return startProgram(s)
	case s.SSE:
		return openSSE(ctx, s)
	}
	return openEndpoint(s)
}

func dialVersion(ctx context.Context, s Settings, version string) (*session, error) {
	l, err := openLink(ctx, s)
	if err != nil {
		return nil, err
	}
	opened := &session{settings: s, gate: newGate(), unanswered: make(chan struct{}, 1)}
	opened.tap = newTap(l, opened.gate.shut)
	options := &mcp.ClientOptions{
		// No capabilities: a server cannot sample, elicit or ask for roots through us.
		Capabilities: &mcp.ClientCapabilities{},
		// The client must not send a call again by itself.
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
	}
	if s.ToolsChanged != nil {
		options.ToolListChangedHandler = func(context.Context, *mcp.ToolListChangedRequest) { s.markStale() }
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "mcp-tools", Version: "1"}, options)
	opened.client, err = client.Connect(ctx, opened.tap, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		_ = l.Close()
		return nil, opened.explain(ctx, err)
	}
	// In versions without the handshake, the client subscribes to changes by itself.
	remote, overHTTP := l.(*endpoint)
	if overHTTP && opened.usesHandshake() && s.ToolsChanged != nil && opened.announcesChanges() {
		go remote.listen(s.markStale)
	}
	return opened, nil
}

func (s *session) usesHandshake() bool {
	return s.client.InitializeResult().ProtocolVersion <= handshakeVersion // Versions are dates.
}

func (s *session) sendsParamHeaders() bool { return s.settings.URL != "" && !s.usesHandshake() }

func (s *session) announcesChanges() bool {
	capabilities := s.client.InitializeResult().Capabilities
	return capabilities != nil && capabilities.Tools != nil && capabilities.Tools.ListChanged
}

// supervise watches the session, and closes it when it is spent and idle, or when open ends.
func (s *session) supervise(open context.Context) {
	defer s.gate.release()
	defer s.close()
	for {
		select {
		case <-s.unanswered:
			s.closeIfHung(open)
			s.gate.release()
		case <-s.gate.idle:
			return
		case <-open.Done():
			return
		}
	}
}

func (s *session) close() {
	s.closing.Do(func() {
		s.gate.shut()
		_ = s.tap.Close() // First, because the client waits for the calls in flight.
		_ = s.client.Close()
	})
}

func (s *session) explain(ctx context.Context, err error) error {
	switch {
	case errors.Is(context.Cause(ctx), errSlow):
		err = context.Cause(ctx)
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err() // The server is not at fault.
	}
	return s.tap.explain(err)
}

// request makes one request through the client, and returns its result as it was sent.
func (s *session) request(ctx context.Context, x *exchange, send func(context.Context) error) (json.RawMessage, error) {
	err := send(context.WithValue(ctx, exchangeKey{}, x))
	return s.tap.finish(x), err
}
