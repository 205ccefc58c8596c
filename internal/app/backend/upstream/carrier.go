package upstream

import (
	"errors"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/backend/oauth"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	sessionHeader = "Mcp-Session-Id"
)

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
	resp, err := c.endpoint.settings.do(client, c.address(req))
	if _, tokenless := errors.AsType[*oauth.Error](err); tokenless && req.Method != http.MethodPost {
		// That error says that nothing was sent, which is untrue of a call whose answer is being resumed.
		return nil, errors.New("there is no access token")
	}
	if err != nil {
		return nil, err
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

// address returns a copy of req with the endpoint's URL and the protocol's headers.
func (c *carrier) address(req *http.Request) *http.Request {
	e := c.endpoint
	e.mu.Lock()
	defer e.mu.Unlock()
	req = req.Clone(req.Context())
	req.URL = e.url
	if e.sessionID != "" {
		req.Header.Set(sessionHeader, e.sessionID)
	}
	if c.method == methodCallTool {
		maps.Copy(req.Header, exchangeOf(req.Context()).headers)
	}
	for name, value := range e.settings.Headers {
		if strings.EqualFold(name, versionHeader) {
			backend.SetDefault(req.Header, name, value) // The manifest's comes before the negotiated one.
		}
	}
	backend.SetDefault(req.Header, versionHeader, e.version)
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
