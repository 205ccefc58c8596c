package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// RunHeader names the run that an HTTP request belongs to.
const RunHeader = "X-Run-Id"

const (
	maxRunID = 200
	// maxDiscard is how much of an oversized request is read in search of its id.
	maxDiscard = 16 * maxRequestBytes
)

// HTTPOptions configure [Server.Handler].
type HTTPOptions struct {
	// Authenticate, if set, admits only bearer tokens with the role [Agent].
	// Without it every client is the caller "local", and may use every tool.
	Authenticate Authenticator
}

// Handler serves stateless streamable HTTP; mount it at /mcp. It refuses
// requests from web pages of another origin.
func (s *Server) Handler(opts HTTPOptions) http.Handler {
	sdk := func(json bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.sdk },
			&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: json, MaxRequestBodyBytes: -1})
	}
	return &httpHandler{server: s, opts: opts, origins: http.NewCrossOriginProtection(), plain: sdk(true), streaming: sdk(false)}
}

type httpHandler struct {
	server  *Server
	opts    HTTPOptions
	origins *http.CrossOriginProtection
	// plain answers with one JSON body, which is cheaper but cannot carry progress.
	plain, streaming http.Handler
}

func (h *httpHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p := h.admit(w, r)
	if p == nil {
		return
	}
	body, ok := h.readBody(w, r)
	if !ok {
		return
	}
	answer := &httpAnswer{ResponseWriter: w}
	defer answer.settle()
	p.expect = answer.expect

	r = r.WithContext(p.attach(r.Context()))
	r.Body = io.NopCloser(bytes.NewReader(body))
	if bytes.Contains(body, []byte(`"progressToken"`)) {
		h.streaming.ServeHTTP(answer, r)
	} else {
		h.plain.ServeHTTP(answer, r)
	}
}

// admit returns who is asking, or refuses the request and returns nil.
func (h *httpHandler) admit(w http.ResponseWriter, r *http.Request) *peer {
	if err := h.origins.Check(r); err != nil {
		return h.refuse(w, r, http.StatusForbidden, "requests from a web page of another origin are refused", err)
	}
	p := &peer{present: r.Context()}
	if h.opts.Authenticate != nil {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			w.Header().Set("WWW-Authenticate", "Bearer")
			return h.refuse(w, r, http.StatusUnauthorized, "send an agent's token as Authorization: Bearer", nil)
		}
		id, err := h.opts.Authenticate(r.Context(), strings.TrimSpace(token))
		if err != nil {
			w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
			return h.refuse(w, r, http.StatusUnauthorized, "the token is not valid", err)
		}
		if !id.Has(Agent) {
			return h.refuse(w, r, http.StatusForbidden, "the token is not an agent's", nil)
		}
		p.identity, p.template.Caller = &id, id.Name
	}
	if p.template.RunID = r.Header.Get(RunHeader); len(p.template.RunID) > maxRunID {
		return h.refuse(w, r, http.StatusBadRequest, RunHeader+" is longer than 200 bytes", nil)
	}
	return p
}

// refuse also logs the reason, since CAMEL shows its user none.
func (h *httpHandler) refuse(w http.ResponseWriter, r *http.Request, status int, reason string, cause error) *peer {
	logger := h.server.opts.Logger
	if cause != nil {
		logger = logger.With("cause", cause)
	}
	logger.Warn("request refused", "status", status, "reason", reason, "remote", r.RemoteAddr)
	http.Error(w, reason, status)
	return nil
}

// readBody returns the request, or refuses it for being past a limit.
func (h *httpHandler) readBody(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	var f frame
	if _, err := io.CopyBuffer(&f, io.LimitReader(r.Body, maxDiscard), make([]byte, 2<<10)); err != nil {
		h.refuse(w, r, http.StatusBadRequest, "the request's body could not be read", err)
		return nil, false
	}
	id, refusal := f.refusal()
	if refusal == nil {
		return f.data, true
	}
	h.server.opts.Logger.Warn("request refused", "reason", refusal.Message, "remote", r.RemoteAddr)
	w.Header().Set("Content-Type", "application/json")
	// An error status would end a CAMEL connection for good, so it is kept for
	// requests that cannot be answered by id.
	switch {
	case id != nil:
	case f.size > maxRequestBytes:
		w.WriteHeader(http.StatusRequestEntityTooLarge)
	default:
		w.WriteHeader(http.StatusBadRequest)
	}
	_, _ = w.Write(errorResponse(id, refusal))
	return nil, false
}

// An httpAnswer notes whether the outcomes of a request's calls were written.
type httpAnswer struct {
	http.ResponseWriter

	mu       sync.Mutex
	receipts []func(bool)
	// written says that a write has succeeded since the latest outcome, and is the last.
	written bool
}

func (a *httpAnswer) expect(_ *mcp.CallToolRequest, written func(bool)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.receipts, a.written = append(a.receipts, written), false
}

func (a *httpAnswer) Write(p []byte) (int, error) {
	n, err := a.ResponseWriter.Write(p)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.written = err == nil
	return n, err
}

// Unwrap lets the SDK flush.
func (a *httpAnswer) Unwrap() http.ResponseWriter { return a.ResponseWriter }

// settle runs after the SDK's handler, which waits for its calls.
func (a *httpAnswer) settle() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.receipts) == 0 {
		return
	}
	err := http.NewResponseController(a.ResponseWriter).Flush()
	flushed := err == nil || errors.Is(err, http.ErrNotSupported)
	for _, receipt := range a.receipts {
		receipt(a.written && flushed)
	}
}
