package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/server"
	"github.com/mcptools/mcp-tools/store"
)

// storeTimeout turns a store that hangs into an outage that the page can report.
const storeTimeout = 10 * time.Second

type api struct {
	Options
	store *store.Store
	queue *calls.Queue
}

// An apiRequest is one HTTP request. Its reviewer is known except while signing in.
type apiRequest struct {
	*http.Request
	who   server.Identity
	reply http.ResponseWriter
}

func (x apiRequest) reviewer() approval.Reviewer { return x.who.AsReviewer() }

// made reports whether the reviewer is the caller that made a request.
func (x apiRequest) made(c *store.Call) bool { return c.Caller == x.who.Name }

// An endpoint returns the value to send as JSON.
type endpoint func(context.Context, apiRequest) (any, error)

func newAPI(st *store.Store, opts Options) http.Handler {
	a := &api{Options: opts, store: st, queue: (*calls.Store)(st).Queue(opts.Name)}
	mux := http.NewServeMux()
	routeForAnybody := func(method, path string, e endpoint) {
		mux.Handle(method+" /approvals/api/"+path, a.handler(e))
		mux.Handle("/approvals/api/"+path, a.handler(a.forReviewers(func(_ context.Context, x apiRequest) (any, error) {
			x.reply.Header().Set("Allow", method)
			return nil, refuse(http.StatusMethodNotAllowed, "bad-request", "this address takes %s", method)
		})))
	}
	route := func(method, path string, e endpoint) { routeForAnybody(method, path, a.forReviewers(e)) }
	routeForAnybody(http.MethodGet, "sign-in", a.signInMethods)
	routeForAnybody(http.MethodPost, "sign-in/start", a.startSignIn)
	routeForAnybody(http.MethodPost, "sign-in/finish", a.finishSignIn)
	route(http.MethodGet, "queue", a.listQueue)
	route(http.MethodGet, "history", a.history)
	route(http.MethodGet, "me", a.me)
	route(http.MethodGet, "requests", a.list)
	route(http.MethodGet, "requests/{id}", a.show)
	route(http.MethodGet, "requests/{id}/offers", a.offers)
	route(http.MethodPost, "requests/{id}/approve", a.approve)
	route(http.MethodPost, "requests/{id}/deny", a.deny)
	route(http.MethodPost, "requests/{id}/revoke", a.revoke)
	route(http.MethodGet, "grants", a.listGrants)
	route(http.MethodGet, "grants/{id}", a.showGrant)
	route(http.MethodPost, "grants/{id}/revoke", a.revokeGrant)
	route(http.MethodGet, "log", a.log)
	route(http.MethodGet, "log/checkpoint", a.checkpoint)
	mux.Handle("/", a.handler(a.forReviewers(func(context.Context, apiRequest) (any, error) {
		return nil, refuse(http.StatusNotFound, "not-found", "the API has no such address")
	})))
	return mux
}

func (a *api) handler(e endpoint) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
		defer cancel()
		value, err := e(ctx, apiRequest{Request: r, reply: w})
		if err == nil {
			err = a.send(w, r, value)
		}
		if err != nil {
			a.fail(w, r, err)
		}
	})
}

// forReviewers lets only a reviewer reach e, and tells it who that is.
func (a *api) forReviewers(e endpoint) endpoint {
	return func(ctx context.Context, x apiRequest) (_ any, err error) {
		x.who, err = a.reviewerOf(ctx, server.BearerToken(x.Request))
		if err != nil {
			return nil, err
		}
		if crossOrigin(x.Request) {
			return nil, refuse(http.StatusForbidden, "cross-origin",
				"a page of another origin may not decide; a proxy must pass on Host, or set X-Forwarded-Host")
		}
		return e(ctx, x)
	}
}

// reviewerOf returns the reviewer whose token it is.
func (a *api) reviewerOf(ctx context.Context, token string) (server.Identity, error) {
	if token == "" {
		return server.Identity{}, refuse(http.StatusUnauthorized, "unauthenticated",
			"send a reviewer's token as Authorization: Bearer")
	}
	who, err := a.Authenticate(ctx, token)
	switch {
	case errors.Is(err, server.ErrAuthUnavailable): // A 401 would sign the reviewer out.
		return server.Identity{}, refuse(http.StatusServiceUnavailable, "auth-unavailable",
			"the token cannot be checked now; try again").because(err)
	case err != nil:
		return server.Identity{}, refuse(http.StatusUnauthorized, "unauthenticated",
			"the token is not valid").because(err)
	case !who.Has(server.Reviewer):
		return server.Identity{}, refuse(http.StatusForbidden, "not-a-reviewer",
			"the token is that of %q, who is not a reviewer", who.Name)
	}
	return who, nil
}

// crossOrigin reports whether another site's page sent r to change something.
// X-Forwarded-Host can be believed: such a page cannot set a header without a
// preflight, and none is ever granted.
func crossOrigin(r *http.Request) bool {
	if host := r.Header.Get("X-Forwarded-Host"); host != "" {
		if origin, err := url.Parse(r.Header.Get("Origin")); err == nil && origin.Host == host {
			return false
		}
	}
	return new(http.CrossOriginProtection).Check(r) != nil
}

func (a *api) me(_ context.Context, x apiRequest) (any, error) {
	you := x.reviewer()
	groups := append([]string{}, you.Groups...) // Never null.
	return map[string]any{"reviewer": you.Name, "groups": groups, "verified": !you.Unverified, "manifest": a.Name}, nil
}
