package server

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// smallBytes is the size up to which a request or an answer is small.
	smallBytes = 64 << 10
	// bufferBytes is the room for large requests as they came, and for large answers that are being written.
	bufferBytes = 64 << 20
	// workBytes is the room for small requests in the executor, and as much again for large ones.
	// Decoded arguments take many times their size, which is why it is less than bufferBytes.
	workBytes = 16 << 20
	// longestWait is the most that a request waits for room.
	longestWait = 4 * time.Second
)

// A budget bounds the bytes in flight on all of a server's transports.
//
// A large request takes room in buffers as its bytes arrive, and never waits for
// that, so a slow upload holds little and delays nobody. A call then takes room in
// small or large before its arguments are decoded. It keeps both until its answer
// has been written.
type budget struct {
	buffers, small, large pool
	// answerWithin is the executor's, which a reload may change.
	answerWithin func() time.Duration
}

func newBudget(answerWithin func() time.Duration) *budget {
	b := &budget{answerWithin: answerWithin}
	b.buffers.size, b.small.size, b.large.size = bufferBytes, workBytes, workBytes
	return b
}

// maxWait is how long a request waits for room, from its arrival. It leaves a call
// at least half of answerWithin for its work.
func (b *budget) maxWait() time.Duration {
	if answerWithin := b.answerWithin(); answerWithin >= 0 {
		return min(longestWait, answerWithin/2)
	}
	return longestWait
}

// workPool returns the pool for a request of the given size.
func (b *budget) workPool(size int) *pool {
	if size <= smallBytes {
		return &b.small
	}
	return &b.large
}

// A pool lends out bytes: to one caller, at most three quarters of its size.
type pool struct {
	size int

	mu       sync.Mutex
	lent     int
	byCaller map[string]int
	// waiting is ordered by size, so that the largest requests cannot keep out the others.
	waiting []*waiter
}

type waiter struct {
	caller  string
	bytes   int
	granted chan struct{}
}

// tryTake reports whether there was room, without waiting.
func (p *pool) tryTake(caller string, bytes int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lend(caller, bytes)
}

// take reports whether there was room before ctx ended.
func (p *pool) take(ctx context.Context, caller string, bytes int) bool {
	w := &waiter{caller: caller, bytes: bytes, granted: make(chan struct{})}
	p.mu.Lock()
	place, _ := slices.BinarySearchFunc(p.waiting, bytes+1, func(other *waiter, bytes int) int {
		return other.bytes - bytes
	})
	p.waiting = slices.Insert(p.waiting, place, w)
	p.grant()
	p.mu.Unlock()

	select {
	case <-w.granted:
		return true
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	place = slices.Index(p.waiting, w)
	if place < 0 {
		return true // The room came at the last moment.
	}
	p.waiting = slices.Delete(p.waiting, place, place+1)
	return false
}

func (p *pool) giveBack(caller string, bytes int) {
	if bytes == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lent -= bytes
	p.byCaller[caller] -= bytes
	if p.byCaller[caller] == 0 {
		delete(p.byCaller, caller)
	}
	p.grant()
}

// grant lends to each waiter that fits. The lock must be held.
func (p *pool) grant() {
	stillWaiting := p.waiting[:0]
	for _, w := range p.waiting {
		if p.lend(w.caller, w.bytes) {
			close(w.granted)
		} else {
			stillWaiting = append(stillWaiting, w)
		}
	}
	p.waiting = stillWaiting
}

// lend reports whether the bytes fit, and counts them if they do. The lock must be held.
func (p *pool) lend(caller string, bytes int) bool {
	if p.lent+bytes > p.size || p.byCaller[caller]+bytes > p.size/4*3 {
		return false
	}
	if p.byCaller == nil {
		p.byCaller = map[string]int{}
	}
	p.lent += bytes
	p.byCaller[caller] += bytes
	return true
}
