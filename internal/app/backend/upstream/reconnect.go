package upstream

import (
	"context"
	"fmt"
)

// An opening is one attempt to open a session, which all waiting calls share.
type opening struct {
	done    chan struct{} // closed once session or err is set
	session *session
	err     error
}

func (o *opening) spent() bool {
	select {
	case <-o.done:
		return o.err != nil || o.session.gate.spent()
	default:
		return false
	}
}

// session returns the session to use. ctx bounds the wait for a new one, but not
// its opening: a server may take longer to start than any one call waits.
func (s *Server) session(ctx context.Context) (*session, error) {
	current, err := s.current()
	if err != nil {
		return nil, err
	}
	select {
	case <-current.done:
		return current.session, current.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *Server) current() (*opening, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open.Err() != nil {
		return nil, errClosed
	}
	if s.latest.spent() {
		next := &opening{done: make(chan struct{})}
		s.latest = next
		s.workers.Go(func() { s.reopen(next) })
	}
	return s.latest, nil
}

// reopen completes o, and returns when its session has closed.
func (s *Server) reopen(o *opening) {
	s.settings.Logger.Warn("the upstream server went away; connecting again")
	ctx, cancel := s.settings.withStartTimeout(s.open)
	opened, err := dial(ctx, s.settings)
	cancel()
	if err != nil {
		o.err = fmt.Errorf("connect again: %w", err)
		close(o.done)
		return
	}
	o.session = opened
	close(o.done)
	s.settings.markStale() // It may have come back with other tools.
	opened.supervise(s.open)
}
