package calls

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

const (
	flushInterval = 200 * time.Millisecond
	// flushSize and flushBytes bound a transaction, so that a decision never waits long behind one.
	flushSize  = 500
	flushBytes = 1 << 20
	// maxUnwritten and maxUnwrittenBytes bound the memory that a slow or absent database can cost.
	maxUnwritten      = 20_000
	maxUnwrittenBytes = 32 << 20
)

// A logQueue holds log entries on their way to the database.
type logQueue struct {
	mu      sync.Mutex
	entries []Entry
	// bytes also counts the entries that a flush has taken and still holds.
	bytes int
	// lost counts all losses, and unlogged are those that the log does not tell of yet.
	lost     int64
	unlogged loss
	// reported is how many losses the logger has been told of. Only flush uses it.
	reported int64
}

// A loss is some entries that never reached the log.
type loss struct {
	count       int
	name        string
	first, last time.Time
}

func (l *loss) add(other loss) {
	if other.count == 0 {
		return
	}
	if l.count == 0 || other.first.Before(l.first) {
		l.first = other.first
	}
	if other.last.After(l.last) {
		l.last = other.last
	}
	l.count += other.count
	l.name = other.name
}

// entry has the time of the first loss, so that it is found by whoever asks about that time.
func (l loss) entry(keep time.Duration) Entry {
	return Entry{
		Time: l.first, Name: l.name, Outcome: Lost, Lost: l.count, Keep: keep,
		Message: fmt.Sprintf("The store could not take the entries of some calls made from %s to %s.",
			l.first.UTC().Format(time.RFC3339), l.last.UTC().Format(time.RFC3339)),
	}
}

// lose counts an entry as lost. The mutex must be held.
func (q *logQueue) lose(e Entry) {
	q.lost++
	q.unlogged.add(loss{count: 1, name: e.Name, first: e.Time, last: e.Time})
}

// size is about the memory that e holds on to.
func (e *Entry) size() int {
	return len(e.RunID) + len(e.Caller) + len(e.Tool) + len(e.Cause) + len(e.Message) + len(e.Arguments) + len(e.Result)
}

// Append queues an entry for the log, and never blocks. An entry that cannot be written is counted in
// [Worker.Lost], reported to the logger and, once the store takes entries again, counted in the log.
func (w *Worker) Append(e Entry) {
	e.Keep = w.logKeep()
	q := &w.unwritten
	q.mu.Lock()
	if len(q.entries) < maxUnwritten && q.bytes < maxUnwrittenBytes {
		q.entries = append(q.entries, e)
		q.bytes += e.size()
	} else {
		q.lose(e)
	}
	q.mu.Unlock()
	w.flusher.wake()
}

// Lost returns the number of entries that never reached the log.
func (w *Worker) Lost() int64 {
	w.unwritten.mu.Lock()
	defer w.unwritten.mu.Unlock()
	return w.unwritten.lost
}

// flush writes the queued entries, and goes on until the log tells of every loss.
func (w *Worker) flush(ctx context.Context) (more bool) {
	q := &w.unwritten
	err := w.writeQueued(ctx)
	if lost := w.Lost(); lost > q.reported {
		w.logger.Error("call log entries were lost", "lost", lost-q.reported, "lost_total", lost, "error", err)
		q.reported = lost
	}
	return err != nil || w.writeLoss(ctx) != nil
}

// writeQueued loses the entries that it cannot write: a retry after a failed commit could log a call twice.
func (w *Worker) writeQueued(ctx context.Context) (err error) {
	q := &w.unwritten
	q.mu.Lock()
	entries := q.entries
	q.entries = nil
	q.mu.Unlock()

	for len(entries) > 0 {
		count, bytes := 0, 0
		for ; count < min(len(entries), flushSize) && bytes < flushBytes; count++ {
			bytes += entries[count].size()
		}
		batch := entries[:count]
		entries = entries[count:]
		if err == nil {
			// A batch in hand is worth finishing while the worker closes.
			err = w.writeEntries(context.WithoutCancel(ctx), batch)
		}
		q.release(batch, bytes, err == nil)
	}
	return err
}

// release gives back the room of a batch.
func (q *logQueue) release(batch []Entry, bytes int, written bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.bytes -= bytes
	if !written {
		for _, e := range batch {
			q.lose(e)
		}
	}
	clear(batch)
}

// writeLoss enters the losses that the log does not tell of yet. After a commit that was not confirmed it
// tries again, since a loss is better told twice than never.
func (w *Worker) writeLoss(ctx context.Context) error {
	q := &w.unwritten
	q.mu.Lock()
	unlogged := q.unlogged
	q.unlogged = loss{}
	q.mu.Unlock()
	if unlogged.count == 0 {
		return nil
	}
	err := w.writeEntries(ctx, []Entry{unlogged.entry(w.logKeep())})
	if err != nil {
		q.mu.Lock()
		q.unlogged.add(unlogged)
		q.mu.Unlock()
	}
	return err
}

func (w *Worker) writeEntries(ctx context.Context, entries []Entry) error {
	rows, err := encodeEntries(entries)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, taskTimeout)
	defer cancel()
	return w.store.db.Write(ctx, relaxed, func(tx storage.Tx) error { return tx.Append(rows) })
}
