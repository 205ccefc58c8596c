package calls

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// Take counts one call on every meter or, if a quota is used up, on none. Every
// caller must list its meters in the same order. A call whose ctx ends meanwhile
// may have been counted.
func (w *Worker) Take(ctx context.Context, meters []Meter) error {
	if len(meters) == 0 {
		return nil
	}
	if memory, ok := w.store.db.(*storage.Memory); ok { // It counts sooner than a party forms.
		return memory.Write(ctx, relaxed, func(tx storage.Tx) error { return take(tx, meters) })
	}
	for key := fmt.Sprint(meters); ; {
		p, place := w.parties.join(key)
		if place == 0 {
			return w.lead(ctx, p, meters)
		}
		select {
		case <-p.done:
		case <-ctx.Done():
			return ctx.Err()
		}
		if place < p.counted {
			return nil
		}
		if p.refusal != nil {
			return p.refusal
		}
		// The party's room ran out or its leader failed, so this call tries for itself.
	}
}

// A party is the calls that want the same meters at the same time. They would
// queue for one row, so the first counts them all in one transaction.
type party struct {
	key  string
	size int
	// done is closed once the rest is set.
	done    chan struct{}
	counted int
	refusal *QuotaError
}

func (w *Worker) lead(ctx context.Context, p *party, meters []Meter) error {
	defer close(p.done)
	defer w.parties.seal(p)
	runtime.Gosched() // On one processor, nobody could join otherwise.
	counted := 0
	err := w.store.db.Write(ctx, relaxed, func(tx storage.Tx) error {
		readings, err := check(tx, meters)
		if err == nil {
			counted, err = takeUpTo(tx, meters, readings, w.parties.seal(p))
		}
		return err
	})
	if err == nil {
		p.counted = counted
	}
	p.refusal, _ = errors.AsType[*QuotaError](err)
	return err
}

// parties holds the parties that can still be joined.
type parties struct {
	mu   sync.Mutex
	open map[string]*party
}

func (ps *parties) join(key string) (p *party, place int) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if p = ps.open[key]; p == nil {
		if ps.open == nil {
			ps.open = map[string]*party{}
		}
		p = &party{key: key, done: make(chan struct{})}
		ps.open[key] = p
	}
	p.size++
	return p, p.size - 1
}

// seal lets nobody else join p, and returns its size.
func (ps *parties) seal(p *party) int {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.open[p.key] == p {
		delete(ps.open, p.key)
	}
	return p.size
}
