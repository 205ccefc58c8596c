package upstream

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// goodbyeTimeout bounds the request that ends a session.
const goodbyeTimeout = time.Second

// An endpoint is the link to a server over streamable HTTP.
//
// go-sdk's connection fails every call in flight when one reply is refused,
// malformed or cut short. So each message gets a connection of its own, which
// costs no traffic, and the endpoint keeps what they have in common.
type endpoint struct {
	inbox
	settings Settings
	closing  sync.Once

	mu        sync.Mutex
	url       *url.URL
	sessionID string
	version   string
}

func openEndpoint(s Settings) (link, error) {
	u, err := s.parseURL()
	if err != nil {
		return nil, err
	}
	return &endpoint{inbox: newInbox(), settings: s, url: u}, nil
}

func (e *endpoint) SessionID() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.sessionID
}

func (e *endpoint) Write(ctx context.Context, msg jsonrpc.Message) error {
	return e.write(ctx, msg, e.send, e.settings.Logger)
}

// send posts one message. For a call, it passes on what comes back, up to the response.
func (e *endpoint) send(ctx context.Context, msg jsonrpc.Message) error {
	req, _ := msg.(*jsonrpc.Request)
	carrier := &carrier{endpoint: e}
	if req != nil {
		carrier.method = req.Method
	}
	transport := mcp.StreamableClientTransport{
		// go-sdk quotes its endpoint in errors, so only the carrier knows the URL, which may hold a secret.
		Endpoint:             "http://upstream.invalid",
		HTTPClient:           &http.Client{Transport: carrier},
		DisableStandaloneSSE: true,
		MaxEventSize:         maxMessage,
	}
	conn, err := transport.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.Write(ctx, msg); err != nil {
		return carrier.explain(err)
	}
	if req == nil || !req.IsCall() {
		return nil
	}
	return e.relay(ctx, conn, req)
}

func (e *endpoint) relay(ctx context.Context, conn mcp.Connection, call *jsonrpc.Request) error {
	for {
		msg, err := conn.Read(ctx)
		if err != nil {
			return err
		}
		resp, _ := msg.(*jsonrpc.Response)
		last := resp != nil && resp.ID == call.ID
		if last && call.Method == methodInitialize {
			e.keepVersion(resp.Result)
		}
		e.receive(msg)
		if last {
			return nil
		}
	}
}

func (e *endpoint) keepVersion(handshake json.RawMessage) {
	var result struct {
		ProtocolVersion string `json:"protocolVersion"`
	}
	_ = json.Unmarshal(handshake, &result) // The client reports a malformed one.
	e.mu.Lock()
	defer e.mu.Unlock()
	e.version = result.ProtocolVersion
}

// Close ends the requests in flight, and then the server's session.
func (e *endpoint) Close() error {
	e.closing.Do(func() {
		e.stop()
		if e.SessionID() == "" {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), goodbyeTimeout)
		defer cancel()
		goodbye := &http.Request{Method: http.MethodDelete, Header: http.Header{}}
		resp, err := (&carrier{endpoint: e}).RoundTrip(goodbye.WithContext(ctx))
		if err == nil {
			_ = resp.Body.Close()
		}
	})
	return nil
}

func (e *endpoint) explain(err error) error { return err }
