// Package serve is `serve --http`: MCP, the review page, health and metrics on
// one listener, and the order in which they shut down.
package serve

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/review/web"
	"github.com/mcptools/mcp-tools/server"
	"github.com/mcptools/mcp-tools/store"
)

const (
	headerTimeout = 10 * time.Second
	// readTimeout covers a whole request, and ends once its body has been read.
	readTimeout = 30 * time.Second
	idleTimeout = 2 * time.Minute
	// flushTimeout is how long a shutdown waits for answers to be written, after the last tool has ended.
	flushTimeout   = 2 * time.Second
	maxHeaderBytes = 64 << 10
)

// A Service is used once: [New], [Service.Listen], then [Service.Serve].
type Service struct {
	settings Settings
	logger   *slog.Logger
	hosts    []string
	addr     *net.TCPAddr
	tls      *tls.Config
	listener net.Listener
	draining atomic.Bool

	// mu guards what a reload replaces.
	mu  sync.RWMutex
	ids identities
	// parts and handler are nil until [Service.Serve].
	parts   *Parts
	handler http.Handler
}

// Parts are what a service serves.
type Parts struct {
	MCP      *server.Server
	Executor *executor.Executor
	Store    *store.Store
	// Name is the manifest's. Reviewers see only its requests.
	Name    string
	Metrics http.Handler
}

// New checks the settings against auth. Any error is the user's to correct.
func New(settings Settings, auth manifest.Auth, logger *slog.Logger) (_ *Service, err error) {
	s := &Service{settings: settings, logger: logger}
	if s.addr, err = settings.address(); err != nil {
		return nil, err
	}
	if s.hosts, err = settings.hosts(); err != nil {
		return nil, err
	}
	if s.tls, err = settings.tlsConfig(); err != nil {
		return nil, err
	}
	if s.ids, err = s.newIdentities(auth, identities{}); err != nil {
		return nil, err
	}
	if err := checkPrivate(s.addr, s.hosts); err != nil && !s.ids.agents {
		if !settings.AllowUnauthenticated {
			return nil, err
		}
		logger.Warn("anybody who can connect may call every tool, as the caller local")
	}
	return s, nil
}

// Listen takes the address. Call [Service.Close] afterwards.
func (s *Service) Listen() error {
	listener, err := net.ListenTCP("tcp", s.addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --http", err)
	}
	s.listener, s.addr.Port = listener, listener.Addr().(*net.TCPAddr).Port
	return nil
}

// Close frees the address, if [Service.Serve] has not.
func (s *Service) Close() { _ = s.listener.Close() }

// URL is what comes before /approvals in a link for a reviewer.
func (s *Service) URL() string { return cmp.Or(s.publicURL(), s.localURL()) }

func (s *Service) publicURL() string { return strings.TrimRight(s.settings.PublicURL, "/") }

func (s *Service) localURL() string {
	addr := *s.addr
	if addr.IP == nil || addr.IP.IsUnspecified() {
		addr.IP = net.IPv4(127, 0, 0, 1)
	}
	return s.scheme() + addr.String()
}

// urlFor is what comes before /mcp for the sender of r.
func (s *Service) urlFor(r *http.Request) string { return cmp.Or(s.publicURL(), s.scheme()+r.Host) }

func (s *Service) scheme() string {
	if s.tls != nil {
		return "https://"
	}
	return "http://"
}

// Announce prints where to connect, and where to review.
func (s *Service) Announce(w io.Writer) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	link := s.URL() + "/approvals"
	if s.ids.linkToken != "" {
		link = web.Link(s.URL(), s.ids.linkToken)
	}
	fmt.Fprintf(w, "MCP: %s/mcp\nReview: %s\n", s.localURL(), link)
}

// Serve serves until ctx ends, and then drains and closes the executor. When
// forceStop ends too, it stops waiting.
func (s *Service) Serve(ctx, forceStop context.Context, parts Parts) error {
	s.mu.Lock()
	s.parts, s.handler = &parts, s.routes(parts, s.ids)
	s.mu.Unlock()
	web := &http.Server{
		Handler: s.closeWhileDraining(http.HandlerFunc(s.route)), TLSConfig: s.tls,
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(s.logger.Handler(), slog.LevelWarn),
	}
	defer web.Close()
	// A client that does not read must not outlast a second signal.
	defer context.AfterFunc(forceStop, func() { _ = web.Close() })()
	failed := make(chan error, 1)
	go func() {
		if s.tls != nil {
			failed <- web.ServeTLS(s.listener, "", "")
		} else {
			failed <- web.Serve(s.listener)
		}
	}()
	select {
	case err := <-failed:
		if ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
	}
	return s.drain(forceStop, web, parts.Executor)
}

// closeWhileDraining ends each connection after its next answer, since a balancer of
// connections can move only new ones. Closing an idle one instead could cut off a
// request that is on its way, and its client could not tell whether it had run.
func (s *Service) closeWhileDraining(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.draining.Load() {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

// drain keeps the listener open until the last tool has ended, so that its caller
// can resume, and an orchestrator does not take the process for dead.
func (s *Service) drain(forceStop context.Context, web *http.Server, exec *executor.Executor) error {
	s.draining.Store(true)
	s.logger.Info("draining; a second signal stops at once")
	select {
	case <-time.After(s.settings.DrainDelay):
	case <-forceStop.Done():
	}
	if err := exec.Close(forceStop); err != nil {
		return errors.New("stopped without waiting for running tools")
	}
	ctx, cancel := context.WithTimeout(forceStop, flushTimeout)
	defer cancel()
	_ = web.Shutdown(ctx) // It times out on a browser's spare connection, which has nothing to lose.
	return nil
}
