package backend

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

const (
	maxRedirects = 10
	// maxRepeatableDials is how many connections may be opened for a request that does no harm if it arrives twice.
	maxRepeatableDials = 3
)

var sharedConnections, freshConnections = newTransport(true), newTransport(false)

func newTransport(keepAlive bool) *http.Transport {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dial,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		DisableKeepAlives:   !keepAlive,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     30 * time.Second,
	}
	if keepAlive {
		// All calls to a host share one HTTP/2 connection, so one that has gone silent must be noticed.
		transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 15 * time.Second}
	}
	return transport
}

// HTTPClient returns a client that follows no redirect to another host, and none that would turn a write
// into a GET, except a 303 after a POST.
//
// net/http silently sends a request again when a reused connection breaks, if it is a GET or has an
// Idempotency-Key. It sends any request again, without end, when an HTTP/2 server resets the stream with
// PROTOCOL_ERROR. In both cases the server may have acted. So unless its requests are repeatable, the client
// gives each one connection of its own, and never a second.
func HTTPClient(repeatable bool) *http.Client {
	return &http.Client{Transport: limitedTransport{repeatable}, CheckRedirect: checkRedirect}
}

// A limitedTransport limits how many connections net/http may open for one request.
type limitedTransport struct{ repeatable bool }

// dialsLeftKey is the context's key for a request's *atomic.Int32 of connections that it may still open.
type dialsLeftKey struct{}

func (t limitedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	var dialsLeft atomic.Int32
	req = req.WithContext(context.WithValue(req.Context(), dialsLeftKey{}, &dialsLeft))
	if t.repeatable {
		dialsLeft.Store(maxRepeatableDials)
		return sharedConnections.RoundTrip(req)
	}
	dialsLeft.Store(1)
	// The clone has an empty pool, so a second attempt cannot take a connection that another request opened.
	return freshConnections.Clone().RoundTrip(req)
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialsLeft, limited := ctx.Value(dialsLeftKey{}).(*atomic.Int32)
	if limited && dialsLeft.Add(-1) < 0 {
		return nil, errors.New("the server broke off the request, which may have arrived")
	}
	dialer := net.Dialer{Timeout: 30 * time.Second}
	return dialer.DialContext(ctx, network, address)
}

func checkRedirect(req *http.Request, via []*http.Request) error {
	last := via[len(via)-1]
	status := req.Response.StatusCode
	upgrade := req.URL.Scheme == "https" && req.URL.Port() == "" && last.URL.Port() == ""
	showsResult := status == http.StatusSeeOther && last.Method == http.MethodPost
	switch {
	case !strings.EqualFold(req.URL.Host, last.URL.Host), req.URL.Scheme != last.URL.Scheme && !upgrade:
		return ErrOtherHost
	case req.Method != last.Method && !showsResult:
		// The GET's answer, perhaps a page to sign in, would pass for the success of the write.
		return RedirectRefusal("refused a redirect that would turn the " + last.Method + " into a GET; " +
			"check the credentials, and whether the address has moved")
	case repeatsWrite(req, via):
		return RedirectRefusal("refused a redirect that would send the " + req.Method + " to the same address twice")
	case len(via) >= maxRedirects:
		return RedirectRefusal("too many redirects")
	}
	req.Header.Del("Referer")
	return nil
}

func repeatsWrite(req *http.Request, via []*http.Request) bool {
	if req.Method == http.MethodGet || req.Method == http.MethodHead {
		return false
	}
	for _, earlier := range via {
		if earlier.URL.Scheme == req.URL.Scheme && earlier.URL.RequestURI() == req.URL.RequestURI() {
			return true
		}
	}
	return false
}

// SetDefault sets a header that the request lacks, unless value is empty.
func SetDefault(header http.Header, name, value string) {
	if header.Values(name) == nil && value != "" {
		header.Set(name, value)
	}
}

// WithoutURL returns the cause of an error of net/http, whose own text quotes
// the URL and any secret in it.
func WithoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
