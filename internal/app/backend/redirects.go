package backend

import (
	"net/http"

	"github.com/mcptools/mcp-tools/registry"
)

// A RedirectRefusal says why a redirect was not followed. It names no address, so a model may read it.
type RedirectRefusal string

func (r RedirectRefusal) Error() string { return string(r) }

// ErrOtherHost refuses a redirect that would take the request's credentials elsewhere.
const ErrOtherHost RedirectRefusal = "refused a redirect to another host"

// Redirects records how a request was redirected, which changes what its failure means.
type Redirects struct {
	// Status is the first 3xx that the request got, or 0.
	Status int
	// Stopped says that the last answer was a 3xx, which was not followed.
	Stopped bool

	transport http.RoundTripper
}

// WatchRedirects records the redirects that client is given. The client must serve only one request.
// It watches the transport, since CheckRedirect never hears of a Location that is missing or malformed.
func WatchRedirects(client *http.Client) *Redirects {
	seen := &Redirects{transport: client.Transport}
	client.Transport = seen
	return seen
}

// RoundTrip sends req, and records its answer.
func (r *Redirects) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := r.transport.RoundTrip(req)
	r.Stopped = err == nil && resp.StatusCode/100 == 3
	if r.Stopped && r.Status == 0 {
		r.Status = resp.StatusCode
	}
	return resp, err
}

// RedirectedWrite is the error for a write that was redirected and came to no result.
// Many servers redirect after they have acted. Told only "failed", a model would write again.
func RedirectedWrite(write string, status int, reason string) error {
	return registry.Errorf("the server answered the %s with HTTP %d, a redirect, so it may have taken effect; "+
		"check before you repeat it. No result came: %s", write, status, reason)
}
