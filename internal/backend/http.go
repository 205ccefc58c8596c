package backend

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const maxRedirects = 10

var sharedConnections, freshConnections = newTransport(true), newTransport(false)

func newTransport(keepAlive bool) *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		DisableKeepAlives:   !keepAlive,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     30 * time.Second,
	}
}

// HTTPClient returns a client that follows no redirect to another host.
//
// When a reused connection breaks, net/http silently sends a GET, or any
// request with an Idempotency-Key, a second time. So unless its requests are
// repeatable, the client gives each a connection of its own.
func HTTPClient(repeatable bool) *http.Client {
	if repeatable {
		return &http.Client{Transport: sharedConnections, CheckRedirect: checkRedirect}
	}
	return &http.Client{Transport: freshConnections, CheckRedirect: checkRedirect}
}

func checkRedirect(req *http.Request, via []*http.Request) error {
	last := via[len(via)-1]
	upgrade := req.URL.Scheme == "https" && req.URL.Port() == "" && last.URL.Port() == ""
	switch {
	case !strings.EqualFold(req.URL.Host, last.URL.Host), req.URL.Scheme != last.URL.Scheme && !upgrade:
		return errors.New("refused a redirect to another host")
	case req.Response.StatusCode == http.StatusMovedPermanently && req.Method != last.Method:
		// The GET that follows would pass for the success of a write that never happened.
		return errors.New("the address has moved (HTTP 301); set the new one")
	case len(via) >= maxRedirects:
		return errors.New("too many redirects")
	}
	req.Header.Del("Referer")
	return nil
}

// WithoutURL returns the cause of an error of net/http, whose own text quotes
// the URL and any secret in it.
func WithoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
