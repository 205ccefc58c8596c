package calls

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// Take counts one call on every meter or, if a quota is used up, on none. A call whose ctx ends
// meanwhile may have been counted.
func (w *Worker) Take(ctx context.Context, meters []Meter) error {
	if len(meters) == 0 {
		return nil
	}
	memory, inMemory := w.store.db.(*storage.Memory)
	if inMemory { // The memory store is fast enough to skip batching.
		return memory.Write(ctx, relaxed, func(tx storage.Tx) error { return take(tx, meters) })
	}
	key := fmt.Sprint(meters)
	for {
		batch, place := w.quotaBatches.join(key)
		if place == 0 {
			return w.commitQuotaBatch(ctx, batch, meters)
		}
		select {
		case <-batch.done:
		case <-ctx.Done():
			return ctx.Err()
		}
		if place < batch.counted {
			return nil
		}
		if batch.refusal != nil {
			return batch.refusal
		}
		// The quota ran out within the batch, or its transaction failed, so this call tries again.
	}
}

// A quotaBatch is the calls that want the same meters at the same time. They would
// queue for one row, so the first counts them all in one transaction.
type quotaBatch struct {
	key  string
	size int
	// done is closed once the rest is set.
	done    chan struct{}
	counted int
	refusal *QuotaError
}

func (w *Worker) commitQuotaBatch(ctx context.Context, batch *quotaBatch, meters []Meter) error {
	defer close(batch.done)
	defer w.quotaBatches.close(batch)
	runtime.Gosched() // On one processor, nobody could join otherwise.
	counted := 0
	err := w.store.db.Write(ctx, relaxed, func(tx storage.Tx) error {
		readings, err := check(tx, meters)
		if err != nil {
			return err
		}
		size := w.quotaBatches.close(batch)
		counted, err = takeUpTo(tx, meters, readings, size)
		return err
	})
	if err == nil {
		batch.counted = counted
	}
	batch.refusal, _ = errors.AsType[*QuotaError](err)
	return err
}

// quotaBatches holds the batches that can still be joined.
type quotaBatches struct {
	mu   sync.Mutex
	open map[string]*quotaBatch
}

func (b *quotaBatches) join(key string) (batch *quotaBatch, place int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open[key] == nil {
		b.open[key] = &quotaBatch{key: key, done: make(chan struct{})}
	}
	batch = b.open[key]
	batch.size++
	return batch, batch.size - 1
}

// close lets nobody else join batch, and returns its size.
func (b *quotaBatches) close(batch *quotaBatch) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open[batch.key] == batch {
		delete(b.open, batch.key)
	}
	return batch.size
}
