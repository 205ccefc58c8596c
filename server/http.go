package server

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/internal/redact"
)

// RunHeader names the run that an HTTP request belongs to.
const RunHeader = "X-Run-Id"

const (
	maxRunID = 200
	// maxDiscard is how much of an oversized request is read in search of its id.
	maxDiscard = 16 * maxRequestBytes
)

// anonymous is every client where there is no authentication.
var anonymous = Identity{Roles: []Role{Agent}, Tools: []string{"*"}}

// HTTPOptions configure [Server.Handler].
type HTTPOptions struct {
	// Authenticate, if set, accepts only bearer tokens with the role [Agent].
	// Without it every client is the caller "local", and may use every tool.
	Authenticate Authenticator
	// Recheck, if set, returns an agent that was let in as it is known now, or false if its token is good no
	// longer. It is asked as each call begins, and by [Server.RecheckAgents], and must be quick. Without
	// Authenticate, the agent has no name.
	Recheck func(token string, agent Identity) (Identity, bool)
	// AllowedHosts are the names, beside localhost, under which clients or a
	// proxy reach the server. Ports are ignored, and "*" is any name. See
	// [HTTPOptions.CheckHost].
	AllowedHosts []string
	// MetadataURL, if set, returns the address of the RFC 9728 metadata that
	// tells a refused client where to get a token.
	MetadataURL func(*http.Request) string
	// Scopes are those that a refused client is told to ask for.
	Scopes []string
}

// Handler serves stateless streamable HTTP; mount it at /mcp. It refuses requests
// from web pages of another origin, and for a host that is not allowed. Give the
// [http.Server] a ReadTimeout, but no WriteTimeout: a call may wait for long.
func (s *Server) Handler(opts HTTPOptions) http.Handler {
	return &httpHandler{server: s, opts: opts, plain: s.sdkHandler(true), streaming: s.sdkHandler(false)}
}

func (s *Server) sdkHandler(json bool) http.Handler {
	// readBody and CheckHost take the place of the SDK's limit and of its protection.
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.sdk }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: json, MaxRequestBodyBytes: -1, DisableLocalhostProtection: true,
	})
}

type httpHandler struct {
	server  *Server
	opts    HTTPOptions
	origins http.CrossOriginProtection
	// plain answers with one JSON body, which is cheaper but cannot carry progress.
	plain, streaming http.Handler
}

// An httpRefusal is why a request is not served.
type httpRefusal struct {
	status int
	reason string
	// cause is for the log alone.
	cause error
	// problem is the error code of RFC 6750, for a token that will not do.
	problem string
}

func (h *httpHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p, refusal := h.checkRequest(r)
	if refusal != nil {
		h.refuse(w, r, refusal)
		return
	}
	answer := &httpAnswer{ResponseWriter: w, frame: frame{
		budget: h.server.budget, caller: p.template.Caller, announced: int(min(r.ContentLength, maxDiscard)),
	}}
	defer answer.frame.release()
	body, ok := h.readBody(w, r, &answer.frame)
	if !ok {
		return
	}
	defer answer.reportWritten()
	p.carrier = answer
	for _, id := range cancelledIDs(body) {
		p.cancellable.cancel(p.callName(id))
	}

	r = r.WithContext(p.attach(r.Context()))
	r.Body = io.NopCloser(bytes.NewReader(body))
	if bytes.Contains(body, []byte(`"progressToken"`)) {
		h.streaming.ServeHTTP(answer, r)
	} else {
		h.plain.ServeHTTP(answer, r)
	}
	if refusal := answer.refusal(); refusal != nil {
		h.logRefusal(r, refusal)
	}
}

// checkRequest checks the host, the origin, the token and the run id, and returns who is asking.
func (h *httpHandler) checkRequest(r *http.Request) (*peer, *httpRefusal) {
	if err := h.opts.CheckHost(r); err != nil {
		return nil, &httpRefusal{status: http.StatusForbidden, reason: err.Error()}
	}
	if err := h.origins.Check(r); err != nil {
		const reason = "requests from a web page of another origin are refused"
		return nil, &httpRefusal{status: http.StatusForbidden, reason: reason, cause: err}
	}
	p := &peer{present: r.Context(), cancellable: &h.server.httpCalls}
	if h.opts.Authenticate != nil {
		id, refusal := h.identify(r)
		if refusal != nil {
			return nil, refusal
		}
		p.identity, p.template.Caller = &id, id.Name
	}
	if h.opts.Recheck != nil {
		token, agent := BearerToken(r), cmp.Or(p.identity, &anonymous)
		p.recheck = func() (Identity, bool) { return h.opts.Recheck(token, *agent) }
	}
	run := r.Header.Get(RunHeader)
	if len(run) > maxRunID || !utf8.ValidString(run) || strings.ContainsFunc(run, unicode.IsControl) {
		reason := fmt.Sprintf("%s must be text of at most %d bytes", RunHeader, maxRunID)
		return nil, &httpRefusal{status: http.StatusBadRequest, reason: reason}
	}
	p.template.RunID = run
	return p, nil
}

func (h *httpHandler) identify(r *http.Request) (Identity, *httpRefusal) {
	token := BearerToken(r)
	if token == "" {
		const reason = "send an agent's token as Authorization: Bearer"
		return Identity{}, &httpRefusal{status: http.StatusUnauthorized, reason: reason}
	}
	id, err := h.opts.Authenticate(r.Context(), token)
	switch {
	case errors.Is(err, ErrAuthUnavailable):
		const reason = "the token cannot be checked now; try again"
		return id, &httpRefusal{status: http.StatusServiceUnavailable, reason: reason, cause: err}
	case err != nil:
		const reason = "the token is not valid"
		return id, &httpRefusal{status: http.StatusUnauthorized, reason: reason, cause: err, problem: "invalid_token"}
	case !id.Has(Agent):
		reason := fmt.Sprintf("the token is that of %q, who is not an agent", id.Name)
		return id, &httpRefusal{status: http.StatusForbidden, reason: reason, problem: "insufficient_scope"}
	}
	return id, nil
}

func (h *httpHandler) refuse(w http.ResponseWriter, r *http.Request, refusal *httpRefusal) {
	switch {
	case refusal.status == http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case refusal.status == http.StatusUnauthorized || refusal.problem != "":
		w.Header().Set("WWW-Authenticate", h.challenge(r, refusal.problem))
	}
	h.logRefusal(r, refusal)
	http.Error(w, refusal.reason, refusal.status)
}

func (h *httpHandler) challenge(r *http.Request, problem string) string {
	challenge := `Bearer realm="mcp"`
	if problem != "" {
		challenge += fmt.Sprintf(", error=%q", problem)
	}
	if len(h.opts.Scopes) > 0 {
		challenge += fmt.Sprintf(", scope=%q", strings.Join(h.opts.Scopes, " "))
	}
	if h.opts.MetadataURL != nil {
		challenge += fmt.Sprintf(", resource_metadata=%q", h.opts.MetadataURL(r))
	}
	return challenge
}

// logRefusal is how anybody learns the reason, since CAMEL shows its user none.
func (h *httpHandler) logRefusal(r *http.Request, refusal *httpRefusal) {
	level := slog.LevelWarn
	if refusal.status == http.StatusMethodNotAllowed {
		level = slog.LevelDebug // Clients probe for a stream, and for a session to end.
	}
	method := fmt.Sprintf("%.20s", r.Method)
	attrs := []any{"status", refusal.status, "reason", refusal.reason, "method", method, "remote", r.RemoteAddr}
	if refusal.cause != nil {
		attrs = append(attrs, "cause", redact.HeadForLog(refusal.cause.Error(), 500))
	}
	h.server.opts.Logger.Log(r.Context(), level, "request refused", attrs...)
}

// readBody reads the request into f. It returns the text for the SDK, or refuses
// the request for being past a limit.
func (h *httpHandler) readBody(w http.ResponseWriter, r *http.Request, f *frame) ([]byte, bool) {
	chunk := 2 << 10
	if f.announced > 0 {
		chunk = min(f.announced, 32<<10)
	}
	if _, err := io.CopyBuffer(f, io.LimitReader(r.Body, maxDiscard), make([]byte, chunk)); err != nil {
		status := http.StatusBadRequest
		if errors.Is(err, os.ErrDeadlineExceeded) {
			status = http.StatusRequestTimeout
		}
		h.refuse(w, r, &httpRefusal{status: status, reason: "the request's body could not be read", cause: err})
		return nil, false
	}
	body, refusal := f.finish()
	if refusal == nil {
		return body, true
	}
	id := f.id()
	// An error status would end a CAMEL connection for good, so it is kept for
	// requests that cannot be answered by id.
	status := http.StatusBadRequest
	switch {
	case id != nil:
		status = http.StatusOK
	case f.size > maxRequestBytes:
		status = http.StatusRequestEntityTooLarge
	}
	h.logRefusal(r, &httpRefusal{status: status, reason: refusal.Message})
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(errorResponse(id, refusal))
	return nil, false
}
