package upstream

import (
	"context"
	"errors"
	"reflect"
	"time"
)

const (
	// listInterval is the least time between two listings, however many changes a server announces.
	listInterval = 100 * time.Millisecond
	// firstRetry and slowestRetry bound the wait after a failure, which doubles each time.
	firstRetry, slowestRetry = 250 * time.Millisecond, time.Minute
)

// followChanges lists the tools whenever they may have changed, until ctx ends.
func (s *Server) followChanges(ctx context.Context) {
	retry := firstRetry
	for pause(ctx, listInterval) {
		select {
		case <-s.settings.stale:
		case <-ctx.Done():
			return
		}
		err := s.refresh(ctx)
		if err == nil {
			retry = firstRetry
			continue
		}
		pause(ctx, retry)
		retry = min(2*retry, slowestRetry)
	}
}

// markStale asks for a new listing, without waiting for it.
func (s Settings) markStale() {
	select {
	case s.stale <- struct{}{}:
	default:
	}
}

// refresh lists the tools again, and calls ToolsChanged if they differ. After
// a failure the last list stays, and a server that is followed is asked again later.
func (s *Server) refresh(ctx context.Context) error {
	if err := s.Unavailable(); err != nil {
		s.settings.markStale() // This hastens the next attempt to start.
		return err
	}
	ctx, cancel := s.settings.withStartTimeout(ctx)
	defer cancel()
	changed, err := s.replaceListing(ctx)
	if err != nil {
		if !errors.Is(ctx.Err(), context.Canceled) {
			s.settings.Logger.Warn("cannot list the upstream server's tools; the last list stays", "error", err)
		}
		s.settings.markStale()
		return err
	}
	if changed && s.settings.ToolsChanged != nil {
		s.settings.ToolsChanged()
	}
	return nil
}

func (s *Server) replaceListing(ctx context.Context) (changed bool, err error) {
	if err := s.listingLock.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer s.listingLock.Release(1)
	live, err := s.session(ctx)
	if err != nil {
		return false, err
	}
	latest, err := live.list(ctx)
	if refusesSession(err) {
		live.gate.shut() // The next attempt opens a new session.
	}
	if err != nil {
		return false, live.explain(ctx, err)
	}
	previous := s.listing.Swap(latest)
	return !reflect.DeepEqual(previous, latest), nil
}
