package upstream

import (
	"context"
	"sync"
)

// A gate lets calls into a session and counts those in flight. It can hold new
// calls back for a while, or shut for good.
type gate struct {
	// idle is closed once the gate is shut and the last call has left.
	idle chan struct{}

	mu       sync.Mutex
	inFlight int
	isShut   bool
	held     chan struct{} // not nil during a hold, and closed at its end
	wanted   bool          // whether a call has come during this hold
}

func newGate() *gate { return &gate{idle: make(chan struct{})} }

// enter waits out any hold. Unless it fails, the call must leave.
func (g *gate) enter(ctx context.Context) error {
	for {
		held, err := g.tryEnter()
		if held == nil {
			return err
		}
		select {
		case <-held:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (g *gate) tryEnter() (held <-chan struct{}, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.held != nil:
		g.wanted = true
		return g.held, nil
	case g.isShut:
		return nil, errNotDelivered
	}
	g.inFlight++
	return nil, nil
}

func (g *gate) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.inFlight--
	if g.isShut && g.inFlight == 0 {
		close(g.idle)
	}
}

// hold keeps new calls waiting until release. It reports whether this began a hold.
func (g *gate) hold() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.held != nil || g.isShut {
		return false
	}
	g.held, g.wanted = make(chan struct{}), false
	return true
}

// release ends the hold, if there is one.
func (g *gate) release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.held != nil {
		close(g.held)
		g.held = nil
	}
}

// onlyHeldCalls reports whether a call has been held back, and none is in flight.
func (g *gate) onlyHeldCalls() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.wanted && g.inFlight == 0
}

// shut lets no more calls in. Those in flight go on.
func (g *gate) shut() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.isShut && g.inFlight == 0 {
		close(g.idle)
	}
	g.isShut = true
}

// spent reports whether a new session should take this one's place. During a
// hold it should not, because a hung program may be yet to end.
func (g *gate) spent() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.isShut && g.held == nil
}
