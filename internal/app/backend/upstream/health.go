package upstream

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// defaultPatience is how long a server may stay silent past the timeout of its last call.
	defaultPatience = 10 * time.Second
	// sessionCheckTimeout bounds the question whether a session lives.
	sessionCheckTimeout = 2 * time.Second
)

// forgotten asks a server over HTTP whether it has lost the session, as after a
// restart. Only a refusal counts: a server that is slow or out of reach may have it still.
func (s *session) forgotten(ctx context.Context) bool {
	if s.tap.SessionID() == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, sessionCheckTimeout)
	defer cancel()
	if !refusesSession(s.client.Ping(ctx, nil)) {
		return false
	}
	// A server that does not know ping may refuse it in the same way.
	_, err := s.listTools(ctx, nil)
	return refusesSession(err)
}

// refusesSession reports whether err is how servers refuse a session that they
// do not know: with 404 or, in older ones, 400.
func refusesSession(err error) bool {
	status := statusOf(err)
	return status == http.StatusNotFound || status == http.StatusBadRequest
}

// noteUnanswered holds new calls back and starts a check of the server, after a
// call timed out or was cancelled. A server that ignores the cancel is entitled
// to the call's whole timeout.
func (s *session) noteUnanswered(call context.Context) {
	if s.settings.URL != "" && s.tap.SessionID() == "" {
		return // There is neither a program nor a session to replace.
	}
	deadline, _ := call.Deadline()
	s.mu.Lock()
	s.busyUntil = latest(s.busyUntil, deadline, time.Now())
	s.mu.Unlock()
	if s.gate.hold() {
		s.unanswered <- struct{}{} // It has room, since holds do not overlap.
	}
}

// closeIfHung waits until the server answers again, or closes the session.
//
// A server with one thread is as silent when busy as when hung. So it counts as
// hung only when every call that it was given is past its timeout, and is left
// alone until another call needs it. New calls are held back meanwhile: they
// are unsent, so the next session can take them.
func (s *session) closeIfHung(open context.Context) {
	var probes sync.WaitGroup
	defer probes.Wait()
	ctx, answered := context.WithCancel(open)
	defer answered()

	interval := s.settings.patience / 10
	probes.Go(func() {
		// The newest protocol has no ping, which the client refuses without sending it.
		x := &exchange{}
		_, _ = s.request(ctx, x, func(ctx context.Context) error { return s.client.Ping(ctx, nil) })
		if x.sent.Load() {
			answered()
		}
	})
	probes.Go(func() {
		// Some servers ignore a ping. Every one has answered this before.
		if pause(ctx, interval) {
			_, _ = s.listTools(ctx, nil)
			answered()
		}
	})
	for pause(ctx, interval) {
		if s.gate.onlyHeldCalls() && s.silence() > s.settings.patience {
			s.settings.Logger.Warn("the upstream server has stopped answering")
			s.close()
			return
		}
	}
}

// silence returns how long the server has had no call to be busy with, and has said nothing.
func (s *session) silence() time.Duration {
	heard := s.tap.lastHeard()
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(latest(s.busyUntil, heard))
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// pause waits for d, and reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
