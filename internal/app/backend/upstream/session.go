package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/internal/app/backend"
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
	if overHTTP && version == handshakeVersion && s.ToolsChanged != nil && opened.announcesChanges() {
		go remote.listen(s.markStale)
	}
	return opened, nil
}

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

// callTool sends a call at most once.
//
// A server over HTTP can give the same status for a lost session as for a call
// that ran and failed. So it is asked about the session before a call that may
// have effects. A call that only reads can ask afterwards, which saves a request.
func (s *session) callTool(ctx context.Context, tool listedTool, arguments json.RawMessage) (json.RawMessage, error) {
	if err := s.gate.enter(ctx); err != nil {
		return nil, err
	}
	defer s.gate.leave()
	readOnly := tool.Annotations.ReadOnly
	if !readOnly && s.forgotten(ctx) {
		s.gate.shut()
		return nil, fmt.Errorf("%w: the server refuses the session", errNotDelivered)
	}
	x := &exchange{}
	result, err := s.sendCall(ctx, x, tool.Name, arguments)
	if err == nil {
		return result, nil
	}
	if refusal := refusedArguments(err); refusal != nil {
		return nil, refusal
	}
	err = s.explain(ctx, err)
	switch {
	case ctx.Err() != nil:
		s.noteUnanswered(ctx)
	case !x.sent.Load(), s.tap.unread(x), readOnly && refusesSession(err) && s.forgotten(ctx):
		s.gate.shut()
		return nil, fmt.Errorf("%w: %w", errNotDelivered, err)
	case errors.Is(err, errRedirected):
		s.gate.shut() // The next handshake finds the new address.
	}
	if redirected, ok := errors.AsType[*redirectedError](err); ok && !tool.Annotations.ReadOnly {
		return nil, backend.RedirectedWrite("call", redirected.status, "a call is not sent twice")
	}
	return nil, err
}

func (s *session) sendCall(ctx context.Context, x *exchange, name string, args json.RawMessage) ([]byte, error) {
	token := fmt.Sprint("call-", s.tokens.Add(1))
	progress := &progressQueue{call: ctx}
	defer progress.flush()
	stopFollowing := s.tap.follow(token, progress)
	defer stopFollowing()

	params := &mcp.CallToolParams{Name: name, Arguments: args}
	params.SetProgressToken(token)
	for field, value := range backend.TraceFields(ctx) {
		params.Meta[field] = value
	}
	return s.request(ctx, x, func(ctx context.Context) error {
		_, err := s.client.CallTool(ctx, params)
		return err
	})
}

// request makes one request through the client, and returns its result as it was sent.
func (s *session) request(ctx context.Context, x *exchange, send func(context.Context) error) (json.RawMessage, error) {
	err := send(context.WithValue(ctx, exchangeKey{}, x))
	return s.tap.finish(x), err
}
