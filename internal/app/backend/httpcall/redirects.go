package httpcall

import "net/http"

// redirects records what became of a write that was redirected, which changes what a later failure means.
type redirects struct {
	// toResult says that a POST was answered with a 303, the usual sign that it was carried out.
	toResult bool
	// resent says that a 307 or a 308 sent a write on to a second address.
	resent bool
}

// watchRedirects records the redirects that client is given. The client must serve only one call.
func watchRedirects(client *http.Client) *redirects {
	seen := &redirects{}
	check := client.CheckRedirect
	client.CheckRedirect = func(req *http.Request, via []*http.Request) error {
		last := via[len(via)-1]
		if last.Method == http.MethodPost && req.Response.StatusCode == http.StatusSeeOther {
			seen.toResult = true
		}
		if req.Method != http.MethodGet && req.Method != http.MethodHead {
			seen.resent = true
		}
		return check(req, via)
	}
	return seen
}
