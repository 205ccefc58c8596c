package calls

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

const (
	flushInterval = 200 * time.Millisecond
	// flushSize bounds a transaction, so that a decision never waits long behind one.
	flushSize = 500
	// maxUnwritten bounds the memory that a slow or absent database can cost.
	maxUnwritten = 20_000
)

// A logQueue holds log entries on their way to the database.
type logQueue struct {
	mu       sync.Mutex
	entries  []Entry
	lost     atomic.Int64
	reported int64
}

// Append queues an entry for the log, and never blocks. An entry that cannot be
// written is counted in [Worker.Lost] and reported to the logger.
func (w *Worker) Append(e Entry) {
	w.unwritten.mu.Lock()
	if len(w.unwritten.entries) < maxUnwritten {
		w.unwritten.entries = append(w.unwritten.entries, e)
	} else {
		w.unwritten.lost.Add(1)
	}
	w.unwritten.mu.Unlock()
	w.flusher.wake()
}

// Lost returns the number of entries that never reached the log.
func (w *Worker) Lost() int64 { return w.unwritten.lost.Load() }

// flush writes the queued entries. Those that it cannot write are lost: a retry
// after a failed commit could log a call twice.
func (w *Worker) flush(ctx context.Context) (more bool) {
	b := &w.unwritten
	b.mu.Lock()
	entries := b.entries
	b.entries = nil
	b.mu.Unlock()

	var err error
	for len(entries) > 0 {
		n := min(len(entries), flushSize)
		if err = w.writeEntries(ctx, entries[:n]); err != nil {
			break
		}
		entries = entries[n:]
	}
	if lost := b.lost.Add(int64(len(entries))); lost > b.reported {
		w.logger.Error("call log entries were lost", "lost", lost-b.reported, "lost_total", lost, "error", err)
		b.reported = lost
	}
	return false
}

func (w *Worker) writeEntries(ctx context.Context, entries []Entry) error {
	rows, err := encodeEntries(entries)
	if err != nil {
		return err
	}
	// A batch in hand is worth finishing while the worker closes.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), taskTimeout)
	defer cancel()
	return w.store.db.Write(ctx, relaxed, func(tx storage.Tx) error { return tx.Append(rows) })
}
