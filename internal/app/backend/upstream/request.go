package upstream

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/mcptools/mcp-tools/internal/app/backend"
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
	if e.status == http.StatusUnauthorized || e.status == http.StatusForbidden {
		advice = "; check the server's headers or oauth2"
	}
	return fmt.Sprintf("%v (HTTP %d%s)", e.cause, e.status, advice)
}

// statusOf returns the HTTP status with which a request was refused, or 0.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*statusError](err); ok {
		return refusal.status
	}
	return 0
}

func (s Settings) parseURL() (*url.URL, error) {
	u, err := url.Parse(s.URL)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("write a url that starts with http:// or https:// and a host")
	}
	return u, nil
}

// do sends req once, with the server's headers, the trace context and the access token. Its error quotes no URL.
func (s Settings) do(client *http.Client, req *http.Request) (*http.Response, error) {
	for name, value := range s.Headers {
		backend.SetDefault(req.Header, name, value)
	}
	backend.SetTraceHeaders(req.Context(), req.Header)
	req.Host = req.Header.Get("Host")
	if err := s.tokens.Authorize(req.Context(), req.Header); err != nil {
		return nil, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, backend.WithoutURL(err)
	}
	s.tokens.Inspect(resp)
	return resp, nil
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
