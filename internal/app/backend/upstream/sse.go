package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptools/mcp-tools/internal/app/backend"
)

// An sseLink is the link to a server over HTTP+SSE, the transport of MCP 2024-11-05. All that the
// server says comes on one stream, whose first event says where to post.
//
// go-sdk's would post the credentials to any host that the event names, and end the session for one
// refused or malformed message.
type sseLink struct {
	inbox
	settings Settings
	// messages is where to post. It is set once the stream has named it.
	messages atomic.Pointer[url.URL]
}

// openSSE opens the stream. ctx bounds only the wait for its first event.
func openSSE(ctx context.Context, s Settings) (link, error) {
	l := &sseLink{inbox: newInbox(), settings: s}
	keepOpen := context.AfterFunc(ctx, l.stop)
	err := l.connect()
	if !keepOpen() {
		err = context.Cause(ctx)
	}
	if err != nil {
		l.stop()
		return nil, err
	}
	return l, nil
}

func (l *sseLink) connect() error {
	address, err := l.settings.parseURL()
	if err != nil {
		return err
	}
	req := &http.Request{Method: http.MethodGet, URL: address, Header: http.Header{"Accept": {"text/event-stream"}}}
	resp, err := l.settings.do(backend.HTTPClient(false), req.WithContext(l.open)) //nolint:bodyclose // See below.
	if err != nil {
		return err
	}
	context.AfterFunc(l.open, func() { _ = resp.Body.Close() })
	if !isEventStream(resp) {
		return &statusError{status: resp.StatusCode, cause: errors.New("the answer is no stream of events")}
	}
	events := newEventReader(resp.Body)
	for {
		first, err := events.next()
		if err != nil {
			return errors.New("the stream ended before it said where to post")
		}
		if first.name != "endpoint" {
			continue
		}
		messages, err := messagesURL(resp.Request.URL, first.data)
		if err != nil {
			return err
		}
		messages.User = address.User
		l.messages.Store(messages)
		go func() {
			defer l.stop()
			l.receiveEvents(events)
		}()
		return nil
	}
}

func messagesURL(stream *url.URL, reference []byte) (*url.URL, error) {
	messages, err := stream.Parse(string(bytes.TrimSpace(reference)))
	if err != nil {
		return nil, errors.New("the stream's endpoint is not a URL")
	}
	if origin(messages) != origin(stream) {
		return nil, errors.New("the stream names an endpoint on another host, port or scheme, where nothing is sent; " +
			"write the url as the server spells its own address")
	}
	return messages, nil
}

func origin(u *url.URL) string {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

// SessionID is not empty, because the stream is a session, which a server can lose.
func (l *sseLink) SessionID() string { return "sse" }

func (l *sseLink) Write(ctx context.Context, msg jsonrpc.Message) error {
	return l.write(ctx, msg, l.post, l.settings.Logger)
}

func (l *sseLink) post(ctx context.Context, msg jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, l.messages.Load().String(), bytes.NewReader(data))
	if err != nil {
		return backend.WithoutURL(err)
	}
	req.Header.Set("Content-Type", "application/json")
	client := backend.HTTPClient(false)
	request, _ := msg.(*jsonrpc.Request)
	isCall := request != nil && request.Method == methodCallTool
	if isCall {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	resp, err := l.settings.do(client, req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	// Some servers handle the message only after they have written this answer, and stop if the client has gone.
	_, _ = io.CopyN(io.Discard, resp.Body, backend.ExcerptSize)
	switch {
	case resp.StatusCode/100 == 3 && isCall:
		cause := fmt.Errorf("%w (HTTP %d)", errRedirected, resp.StatusCode)
		return &redirectedError{status: resp.StatusCode, cause: cause}
	case resp.StatusCode/100 != 2:
		return &statusError{status: resp.StatusCode, cause: errors.New("the server refused the message")}
	case request != nil && request.Method == methodInitialize && resp.Request.Method == http.MethodPost:
		// Calls go straight to where the handshake was redirected, such as from /messages to /messages/.
		final := *resp.Request.URL
		final.User = req.URL.User
		l.messages.Store(&final)
	}
	return nil
}

// Close ends the stream, which ends the server's session.
func (l *sseLink) Close() error {
	l.stop()
	return nil
}

func (l *sseLink) explain(err error) error {
	if errors.Is(err, io.EOF) && l.open.Err() != nil {
		return fmt.Errorf("the server's stream ended without an answer (%w)", err)
	}
	return err
}
