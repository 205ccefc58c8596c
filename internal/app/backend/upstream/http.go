package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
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
	headers  map[string]string
	logger   *slog.Logger
	incoming chan jsonrpc.Message

	open    context.Context // ends with Close
	stop    context.CancelFunc
	closing sync.Once

	mu        sync.Mutex
	url       *url.URL
	sessionID string
	version   string
}

func openEndpoint(s Settings) (link, error) {
	u, err := url.Parse(s.URL)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("write a url that starts with http:// or https:// and a host")
	}
	e := &endpoint{url: u, headers: s.Headers, logger: s.Logger, incoming: make(chan jsonrpc.Message)}
	e.open, e.stop = context.WithCancel(context.Background())
	return e, nil
}

func (e *endpoint) SessionID() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.sessionID
}

func (e *endpoint) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case msg := <-e.incoming:
		return msg, nil
	case <-e.open.Done():
		return nil, io.EOF
	}
}

// Write hands a call's failure to Read, as the call's response. The client would
// take an error of Write for the end of the whole session.
func (e *endpoint) Write(ctx context.Context, msg jsonrpc.Message) error {
	if e.open.Err() != nil {
		return errClosed
	}
	req, _ := msg.(*jsonrpc.Request)
	if req != nil && req.IsCall() {
		exchangeOf(ctx).sent.Store(true)
		go func() {
			err := e.send(ctx, req)
			if err != nil && ctx.Err() == nil {
				e.receive(&jsonrpc.Response{ID: req.ID, Error: err})
			}
		}()
		return nil
	}
	err := e.send(ctx, msg)
	if req != nil && req.Method == "notifications/initialized" {
		return err
	}
	if err != nil {
		e.logger.Debug("the upstream did not take a message", "error", err)
	}
	return nil
}

// send posts one message. For a call, it passes on what comes back, up to the response.
func (e *endpoint) send(ctx context.Context, msg jsonrpc.Message) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.open, cancel)()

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

func (e *endpoint) receive(msg jsonrpc.Message) {
	select {
	case e.incoming <- msg:
	case <-e.open.Done():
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

// unread is false, because no status proves that the server did not act.
func (e *endpoint) unread(*exchange) bool { return false }

func (e *endpoint) explain(err error) error { return err }
