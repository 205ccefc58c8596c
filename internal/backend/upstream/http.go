package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/internal/backend"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	sessionHeader = "Mcp-Session-Id"

	// goodbyeTimeout bounds the request that ends a session.
	goodbyeTimeout = time.Second
)

// An endpoint is the link to a server over streamable HTTP. It is go-sdk's
// connection, and also the transport beneath that.
type endpoint struct {
	mcp.Connection
	url     *url.URL
	headers map[string]string
	version atomic.Pointer[string]
	// status is that of the latest response.
	status atomic.Int32
}

func openEndpoint(s Settings) (link, error) {
	u, err := url.Parse(s.URL)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("write a url that starts with http:// or https:// and a host")
	}
	e := &endpoint{url: u, headers: s.Headers}
	transport := mcp.StreamableClientTransport{
		// go-sdk quotes its endpoint in errors, so it learns no part that may be a secret.
		Endpoint:             u.Scheme + "://" + u.Host,
		HTTPClient:           &http.Client{Transport: e},
		DisableStandaloneSSE: true,
		MaxEventSize:         maxMessage,
	}
	e.Connection, err = transport.Connect(context.Background())
	return e, err
}

func (e *endpoint) negotiated(version string) { e.version.Store(&version) }

func (e *endpoint) explain(err error) error {
	switch status := e.status.Load(); status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%w (HTTP %d; check the server's headers)", err, status)
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return fmt.Errorf("%w (HTTP %d; the url must be a streamable HTTP endpoint, which often ends in /mcp)", err, status)
	}
	return err
}

// RoundTrip sends go-sdk's request to the real URL, with the manifest's headers.
func (e *endpoint) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL = e.url
	for name, value := range e.headers {
		if req.Header.Get(name) == "" {
			req.Header.Set(name, value)
		}
	}
	req.Host = req.Header.Get("Host")
	if version := e.version.Load(); version != nil && req.Header.Get(versionHeader) == "" {
		req.Header.Set(versionHeader, *version)
	}
	client := backend.HTTPClient(false)
	if req.Method == http.MethodDelete {
		client.Timeout = goodbyeTimeout
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, backend.WithoutURL(err)
	}
	e.status.Store(int32(resp.StatusCode))
	// A restarted server refuses the old session with 404 or, if it is older, 400.
	// A GET resumes the answer to a call that was delivered.
	refused := resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusBadRequest
	if refused && req.Method == http.MethodPost && req.Header.Get(sessionHeader) != "" {
		markUndelivered(req.Context())
	}
	resp.Body = http.MaxBytesReader(nil, resp.Body, maxMessage)
	return resp, nil
}
