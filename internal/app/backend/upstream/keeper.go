package upstream

import (
	"context"
	"fmt"
	"sync"
)

// A keeper has one session with a server at a time, and opens the next when a
// call finds the last one spent.
type keeper struct {
	settings Settings
	open     context.Context // ends with close
	stop     context.CancelFunc
	sessions sync.WaitGroup

	mu     sync.Mutex
	latest *opening
}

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

func newKeeper(first *session) *keeper {
	k := &keeper{settings: first.settings, latest: &opening{done: make(chan struct{}), session: first}}
	close(k.latest.done)
	k.open, k.stop = context.WithCancel(context.Background())
	k.sessions.Go(func() { first.supervise(k.open) })
	return k
}

// session returns the session to use. ctx bounds the wait for a new one, but not
// its opening: a server may take longer to start than any one call waits.
func (k *keeper) session(ctx context.Context) (*session, error) {
	current, err := k.current()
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

func (k *keeper) current() (*opening, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.open.Err() != nil {
		return nil, errClosed
	}
	if k.latest.spent() {
		next := &opening{done: make(chan struct{})}
		k.latest = next
		k.sessions.Go(func() { k.reopen(next) })
	}
	return k.latest, nil
}

// reopen completes o, and returns when its session has closed.
func (k *keeper) reopen(o *opening) {
	k.settings.Logger.Warn("the upstream server went away; connecting again")
	ctx, cancel := context.WithTimeoutCause(k.open, ConnectTimeout, errSlow)
	opened, err := dial(ctx, k.settings)
	cancel()
	if err != nil {
		o.err = fmt.Errorf("connect again: %w", err)
		close(o.done)
		return
	}
	o.session = opened
	close(o.done)
	k.settings.markStale() // It may have come back with other tools.
	opened.supervise(k.open)
}

// close returns when every session has closed.
func (k *keeper) close() {
	k.mu.Lock()
	k.stop()
	k.mu.Unlock()
	k.sessions.Wait()
}
