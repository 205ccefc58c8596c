package upstream

import (
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/mcptools/mcp-tools/internal/app/backend"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	sessionHeader = "Mcp-Session-Id"
)

// errRedirected is the failure of a call that the server asked to have sent elsewhere.
var errRedirected = errors.New("the server redirected the call, which is not sent twice")

// A redirectedError is any failure of a call after the server answered it with a redirect.
type redirectedError struct {
	status int
	cause  error
}

func (e *redirectedError) Unwrap() error { return e.cause }
func (e *redirectedError) Error() string { return e.cause.Error() }

// A statusError is a request's failure, with the HTTP status that it got.
type statusError struct {
	status int
	cause  error
}

func (e *statusError) Unwrap() error { return e.cause }

func (e *statusError) Error() string {
	advice := ""
	switch e.status {
	case http.StatusUnauthorized, http.StatusForbidden:
		advice = "; check the server's headers"
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		advice = "; the url must be a streamable HTTP endpoint, which often ends in /mcp"
	}
	return fmt.Sprintf("%v (HTTP %d%s)", e.cause, e.status, advice)
}

// A carrier makes the HTTP requests of one message: the POST, and any GET that
// resumes the stream of its answer.
type carrier struct {
	endpoint *endpoint
	method   string // the message's, in JSON-RPC
	status   atomic.Int32
	redirect atomic.Int32 // the status of a call's first redirect, or 0
}

// RoundTrip sends go-sdk's request to the real URL, in the endpoint's session.
func (c *carrier) RoundTrip(req *http.Request) (*http.Response, error) {
	client := backend.HTTPClient(false)
	if c.method == methodCallTool && req.Method == http.MethodPost {
		client.CheckRedirect = onlySeeOther(client.CheckRedirect)
		redirects := backend.WatchRedirects(client)
		defer func() { c.redirect.Store(int32(redirects.Status)) }()
	}
	resp, err := client.Do(c.address(req))
	if err != nil {
		return nil, backend.WithoutURL(err)
	}
	c.status.Store(int32(resp.StatusCode))
	succeeded := resp.StatusCode/100 == 2
	if succeeded && (c.method == methodInitialize || c.method == methodDiscover) {
		c.keepSession(resp)
	}
	// go-sdk would end the session when it closes this message's connection.
	resp.Header.Del(sessionHeader)
	// go-sdk bounds each event of a stream, and reads any other body whole.
	if !isEventStream(resp) {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxMessage)
	}
	return resp, nil
}

// address returns a copy of req with the endpoint's URL and headers.
func (c *carrier) address(req *http.Request) *http.Request {
	e := c.endpoint
	e.mu.Lock()
	defer e.mu.Unlock()
	req = req.Clone(req.Context())
	req.URL = e.url
	if e.sessionID != "" {
		req.Header.Set(sessionHeader, e.sessionID)
	}
	for name, value := range e.headers {
		backend.SetDefault(req.Header, name, value)
	}
	backend.SetDefault(req.Header, versionHeader, e.version)
	backend.SetTraceHeaders(req.Context(), req.Header)
	req.Host = req.Header.Get("Host")
	return req
}

// keepSession remembers the session that a handshake opened, and where its
// redirects led, such as from /mcp to /mcp/. Calls go straight there.
func (c *carrier) keepSession(resp *http.Response) {
	if resp.Request.Method != http.MethodPost {
		return
	}
	e := c.endpoint
	e.mu.Lock()
	defer e.mu.Unlock()
	final := *resp.Request.URL
	final.User = e.url.User
	e.url = &final
	if c.method == methodInitialize {
		e.sessionID = resp.Header.Get(sessionHeader)
	}
}

// onlySeeOther narrows a redirect policy to 303, which fetches a result. After
// 307 or 308, net/http would post the call a second time.
func onlySeeOther(policy func(*http.Request, []*http.Request) error) func(*http.Request, []*http.Request) error {
	return func(req *http.Request, via []*http.Request) error {
		first := req.Response
		if len(via) == 1 && first.StatusCode != http.StatusSeeOther {
			return fmt.Errorf("%w (HTTP %d)", errRedirected, first.StatusCode)
		}
		return policy(req, via)
	}
}

// explain returns the cause of a failed POST, with its status if that was a refusal.
func (c *carrier) explain(err error) error {
	err = backend.WithoutURL(err)
	if redirect := c.redirect.Load(); redirect != 0 {
		err = &redirectedError{status: int(redirect), cause: err}
	}
	status := int(c.status.Load())
	if status < http.StatusMultipleChoices {
		return err
	}
	return &statusError{status: status, cause: err}
}
