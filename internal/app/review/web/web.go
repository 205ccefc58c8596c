// Package web serves the review page and the JSON API beneath it.
//
// The page is static and holds no data. The API takes a bearer token and never
// a cookie, so a browser adds no credential to a forged request. The page polls:
// any replica can answer it, and no connection outlives a shutdown.
package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/policy"
	"github.com/mcptools/mcp-tools/server"
	"github.com/mcptools/mcp-tools/store"
)

// Options configure the handler.
type Options struct {
	// Name, unless empty, confines reviewers to the requests of one manifest.
	Name string
	// Authenticate says whose a token is. Without it, every token is refused.
	Authenticate server.Authenticator
	// SignIn, if set, lets the page sign in at an identity provider.
	SignIn *SignIn
	// Review records a decision. An executor's knows the rules, and so refuses a blocked edit at once. The
	// default goes to the store, and leaves the rules to the executor that starts the call.
	Review func(ctx context.Context, id string, d approval.Decision) (*store.Call, error)
	// Logger gets each decision and refusal. The default is [slog.Default].
	Logger *slog.Logger
}

// New returns the handler for /approvals and everything under /approvals/. The
// Host header is for the caller to check.
func New(st *store.Store, opts Options) http.Handler {
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	if opts.Authenticate == nil {
		opts.Authenticate = server.StaticTokens(nil)
	}
	if opts.Review == nil {
		opts.Review = func(ctx context.Context, id string, d approval.Decision) (*store.Call, error) {
			return st.ReviewWith(ctx, id, d, store.Checks{Evaluate: policy.Evaluate})
		}
	}
	mux := http.NewServeMux()
	mountPage(mux)
	mux.Handle("/approvals/api/", newAPI(st, opts))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range safetyHeaders {
			w.Header().Set(name, value)
		}
		mux.ServeHTTP(w, r)
	})
}

var safetyHeaders = map[string]string{
	// Trusted Types with no policy make every way of parsing a string as markup throw.
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
		"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
		"require-trusted-types-for 'script'; trusted-types 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "no-referrer",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
}

// NewToken returns a token that nobody can guess.
func NewToken() string { return rand.Text() }

// Link returns the address that signs a browser in with token. baseURL is what
// comes before /approvals. The token is in the fragment, which browsers do not
// send, and which the page removes from the address bar.
func Link(baseURL, token string) string { return pageLink(baseURL, "token", token) }

// RequestLink returns the address of one request. It holds no credential.
func RequestLink(baseURL, id string) string { return pageLink(baseURL, "request", id) }

func pageLink(baseURL, key, value string) string {
	return strings.TrimRight(baseURL, "/") + "/approvals#" + url.Values{key: {value}}.Encode()
}
