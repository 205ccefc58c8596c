package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mcptools/mcp-tools/internal/app/backend/oauth"
)

const (
	defaultStartTimeout = 20 * time.Second
	// optionalWait is how long an optional server may hold up the others' tools, if its own can be added later.
	// Stock CAMEL gives up on all of them after 10 seconds.
	optionalWait = 5 * time.Second
)

var (
	errSlow     = errors.New("the server did not answer")
	errStarting = errors.New("it is still starting")
)

// Connect starts or reaches the server and lists its tools. ctx bounds only that.
// For an optional server it does not fail; see [Server.Unavailable].
func Connect(ctx context.Context, s Settings) (*Server, error) {
	s.Logger = cmp.Or(s.Logger, slog.New(slog.DiscardHandler)).With("server", s.Name)
	s.StartTimeout = cmp.Or(s.StartTimeout, defaultStartTimeout)
	s.patience = cmp.Or(s.patience, defaultPatience)
	s.stale = make(chan struct{}, 1)
	if s.OAuth.TokenURL != "" {
		s.tokens = oauth.New(s.OAuth)
	}
	server := &Server{settings: s, listingLock: semaphore.NewWeighted(1), unavailable: errStarting}
	server.open, server.stop = context.WithCancel(context.Background())
	if s.Optional {
		server.startOptional(ctx)
		return server, nil
	}
	if err := server.start(ctx); err != nil {
		server.stop()
		return nil, err
	}
	return server, nil
}

// Unavailable says why an optional server has no tools yet. It is nil for good once the server has started.
func (s *Server) Unavailable() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unavailable
}

func (s Settings) withStartTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	cause := fmt.Errorf("%w within %s; if it needs longer, raise `start_timeout`", errSlow, s.StartTimeout)
	return context.WithTimeoutCause(ctx, s.StartTimeout, cause)
}

// start opens the first session, and makes the first listing.
func (s *Server) start(ctx context.Context) error {
	ctx, cancel := s.settings.withStartTimeout(ctx)
	defer cancel()
	first, err := dial(ctx, s.settings)
	if err != nil {
		return err
	}
	listed, err := first.list(ctx)
	if err != nil {
		first.close()
		return fmt.Errorf("list the tools: %w", first.explain(ctx, err))
	}
	s.listing.Store(listed)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.unavailable = nil
	s.latest = &opening{done: make(chan struct{}), session: first}
	close(s.latest.done)
	s.workers.Go(func() { first.supervise(s.open) })
	if s.settings.ToolsChanged != nil {
		s.workers.Go(func() { s.followChanges(s.open) })
	}
	return nil
}

// startOptional waits for the first attempt to start. If somebody follows the server's
// tools, it waits only briefly, and the attempts go on in the background.
func (s *Server) startOptional(ctx context.Context) {
	followed := s.settings.ToolsChanged != nil
	waiting, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	if followed {
		defer time.AfterFunc(optionalWait, stopWaiting).Stop()
	}
	s.workers.Go(func() {
		defer stopWaiting()
		for retry := firstRetry; !s.tryStart(); retry = min(2*retry, slowestRetry) {
			stopWaiting()
			if !followed || !s.awaitRetry(retry) {
				return
			}
		}
		if followed && waiting.Err() != nil {
			s.settings.Logger.Info("the optional upstream server has started")
			s.settings.ToolsChanged()
		}
	})
	<-waiting.Done()
}

func (s *Server) tryStart() (started bool) {
	err := s.start(s.open)
	if err == nil {
		return true
	}
	s.settings.Logger.Debug("the optional upstream server did not start", "error", err)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unavailable = err
	return false
}

// awaitRetry waits for d, or less if a reload asks for the tools. It reports false once the server is closed.
func (s *Server) awaitRetry(d time.Duration) bool {
	if !pause(s.open, firstRetry) {
		return false
	}
	select {
	case <-time.After(d - firstRetry):
	case <-s.settings.stale:
	case <-s.open.Done():
	}
	return s.open.Err() == nil
}
