package serve

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/review/web"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/internal/redact"
	"github.com/mcptools/mcp-tools/server"
	"github.com/mcptools/mcp-tools/store"
)

const (
	metadataPath = "/.well-known/oauth-protected-resource"
	pingTimeout  = 2 * time.Second
)

func (s *Service) routes(parts Parts, ids identities) http.Handler {
	access := s.httpOptions(ids)
	mcp := parts.MCP.Handler(access)
	page := web.New(parts.Store, web.Options{
		Name: parts.Name, Authenticate: ids.authenticate, Review: parts.Executor.Review, Logger: s.logger,
		SignIn: s.signIn(ids.provider),
	})

	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp)
	mux.Handle("/mcp/{$}", mcp) // CAMEL follows no redirect.
	mux.Handle("/approvals", page)
	mux.Handle("/approvals/", page)
	mux.Handle("GET /{$}", http.RedirectHandler(s.publicURL()+"/approvals", http.StatusFound))
	mux.Handle("GET /metrics", s.forScrapers(parts.Metrics))
	if ids.provider != nil {
		mux.Handle("GET "+metadataPath, s.metadata(ids.provider.settings))
		mux.Handle("GET "+metadataPath+"/mcp", s.metadata(ids.provider.settings))
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.refuse(w, r, http.StatusNotFound,
			"nothing is served here; MCP is streamable HTTP at /mcp, and the review page is at /approvals")
	})

	// Probes come under any name, and learn nothing but up or down.
	outer := http.NewServeMux()
	outer.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	outer.Handle("GET /readyz", s.readiness(parts.Store))
	outer.Handle("/", s.forAllowedHosts(access, mux))
	return outer
}

func (s *Service) refuse(w http.ResponseWriter, r *http.Request, status int, reason string) {
	http.Error(w, reason, status)
	if r.URL.Path != "/favicon.ico" { // Every browser asks.
		s.logger.Warn("request refused", "status", status, "reason", reason,
			"method", fmt.Sprintf("%.20s", r.Method), "path", redact.HeadForLog(r.URL.Path, 200),
			"remote", r.RemoteAddr)
	}
}

func (s *Service) forAllowedHosts(access server.HTTPOptions, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := access.CheckHost(r); err != nil {
			s.refuse(w, r, http.StatusForbidden, err.Error()+"; see --allowed-host and --public-url")
			return
		}
		next.ServeHTTP(w, r)
	})
}

// forScrapers takes no agent's or reviewer's token: metrics name tools that an
// agent may not know of, and a scraper should not be able to approve calls.
func (s *Service) forScrapers(next http.Handler) http.Handler {
	token, reason := s.settings.MetricsToken, "send the metrics token as Authorization: Bearer"
	if token == "" {
		reason = "metrics are for this machine alone, until " + MetricsTokenVariable + " is set"
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		allowed := fromThisMachine(r)
		if token != "" {
			allowed = subtle.ConstantTimeCompare([]byte(server.BearerToken(r)), []byte(token)) == 1
		}
		if allowed {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer realm="metrics"`)
		s.refuse(w, r, http.StatusUnauthorized, reason)
	})
}

// fromThisMachine is false for what a proxy on this machine says it has passed on.
func fromThisMachine(r *http.Request) bool {
	return server.IsLoopback(r.RemoteAddr) && server.IsLoopback(r.Host) &&
		r.Header.Get("Forwarded") == "" && r.Header.Get("X-Forwarded-For") == ""
}

func (s *Service) readiness(st *store.Store) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.draining.Load() {
			http.Error(w, "draining", http.StatusServiceUnavailable)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), pingTimeout)
		defer cancel()
		if err := st.Ping(ctx); err != nil {
			s.logger.Warn("not ready: the store is unavailable", "error", err)
			// Anybody may ask, so the answer leaves out paths and addresses.
			reason := "the store is unavailable"
			if errors.Is(err, storage.ErrFilesChanged) {
				reason = storage.ErrFilesChanged.Error() + "; the server's log says what to do"
			}
			http.Error(w, reason, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
}

// metadata is the document of RFC 9728, which tells a client where to get a token.
func (s *Service) metadata(provider manifest.OIDC) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		document := map[string]any{
			"resource":                 s.urlFor(r) + "/mcp",
			"authorization_servers":    []string{provider.Issuer},
			"bearer_methods_supported": []string{"header"},
		}
		if len(provider.Scopes) > 0 {
			document["scopes_supported"] = provider.Scopes
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(document)
	})
}
