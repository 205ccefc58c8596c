package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/storage"
)

// MaxOpenRequests is the most open requests that one caller may have.
const MaxOpenRequests = 100

const (
	// leaseTime is how long a dead worker's calls still look alive.
	leaseTime     = 10 * time.Second
	renewInterval = leaseTime / 5
	// handoverTime is how long an outcome may take to reach a caller before
	// an identical call is given it too.
	handoverTime  = 3 * time.Second
	pruneInterval = time.Minute
)

// ErrTooManyOpen means that a caller has [MaxOpenRequests] open requests.
var ErrTooManyOpen = errors.New("too many open requests")

// A Worker is one executor's presence in a store: it takes the steps of calls,
// holds their leases, and hears of the steps that others take.
type Worker struct {
	store  *Store
	id     string
	logger *slog.Logger

	mu      sync.Mutex
	watches map[string][]*Watch
	batch   batch
	parties parties

	poller, renewer, flusher chore
	stop                     context.CancelFunc
	chores                   sync.WaitGroup
	closing                  sync.Once
}

// NewWorker starts a worker, which reports trouble in the background to logger.
func NewWorker(s *Store, logger *slog.Logger) *Worker {
	ctx, stop := context.WithCancel(context.Background())
	w := &Worker{store: s, id: rand.Text(), logger: logger, watches: map[string][]*Watch{}, stop: stop}
	w.poller = startChore(ctx, &w.chores, pollInterval, w.poll)
	w.renewer = startChore(ctx, &w.chores, renewInterval, w.renew)
	w.flusher = startChore(ctx, &w.chores, flushInterval, w.flush)
	startChore(ctx, &w.chores, pruneInterval, w.prune).wake()
	return w
}

// Close stops the worker's background work, and writes what is left of the log.
// It may be called more than once, and concurrently.
func (w *Worker) Close() { w.closing.Do(w.close) }

func (w *Worker) close() {
	w.stop()
	w.chores.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	w.flush(ctx)
	// Most stdio servers live for less than a pruneInterval.
	_ = w.store.Prune(ctx)
}

func (w *Worker) prune(ctx context.Context) bool {
	if err := w.store.Prune(ctx); err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		w.logger.Warn("cannot prune the store", "error", err)
	}
	return true
}

// A Proposal describes a call that is not in the store yet.
type Proposal struct {
	approval.Request
	Name string
	// Key is the same for identical calls, and Definition for calls of the same tool.
	Key, Definition string
	Inbox           bool
	// Keep is how long the request, and later its outcome, stays valid.
	Keep time.Duration
}

func (p Proposal) call(now time.Time, state State) *Call {
	now = now.UTC()
	c := &Call{Request: p.Request, Name: p.Name, State: state, Inbox: p.Inbox, ExpiresAt: now.Add(p.Keep), ReadAt: now}
	c.CreatedAt = now
	c.row = storage.Call{Key: p.Key, Live: true, Reviewed: state == Pending}
	c.books = books{Definition: p.Definition, Keep: p.Keep}
	return c
}

// Open returns the live call identical to p, or else makes p a pending request,
// provided that the caller has room for one and the meters would let it run.
func (w *Worker) Open(ctx context.Context, p Proposal, meters []Meter) (call *Call, err error) {
	err = w.store.db.Write(ctx, durable, func(tx storage.Tx) error {
		now, err := tx.Lock("caller " + p.Name + " " + p.Caller)
		if err != nil {
			return err
		}
		latest, err := first(tx.Calls(storage.Query{Key: p.Key, Limit: 1}))
		switch {
		case errors.Is(err, ErrNotFound):
		case err != nil:
			return err
		case latest.Live():
			call = latest
			return nil
		default:
			p.Previous = latest.asPrevious()
		}
		if err := admit(tx, p, meters); err != nil {
			return err
		}
		call = p.call(now, Pending)
		return put(tx, call)
	})
	return call, err
}

func admit(tx storage.Tx, p Proposal, meters []Meter) error {
	rows, err := tx.Calls(storage.Query{Scope: p.Name, Caller: p.Caller, Reviewed: true, Live: true, Bare: true})
	if err != nil {
		return err
	}
	if open := countOpen(rows); open[Pending]+open[Approved]+open[Running] >= MaxOpenRequests {
		return ErrTooManyOpen
	}
	_, err = check(tx, meters)
	return err
}

// asPrevious describes the latest start among c and the identical calls before it.
func (c *Call) asPrevious() *approval.Previous {
	switch {
	case c.StartedAt.IsZero():
		return c.Previous
	case c.Outcome == nil:
		return &approval.Previous{ID: c.ID, Outcome: unknownOutcome, Time: c.StartedAt}
	}
	return &approval.Previous{ID: c.ID, Outcome: c.Outcome.Kind, Time: c.StartedAt}
}

// Adopt records a call that needs no approval and has been running for elapsed,
// so that identical calls can join it. The worker holds its lease.
func (w *Worker) Adopt(ctx context.Context, p Proposal, elapsed time.Duration) (call *Call, err error) {
	err = w.store.db.Write(ctx, durable, func(tx storage.Tx) error {
		now, err := tx.Lock("caller " + p.Name + " " + p.Caller)
		if err != nil {
			return err
		}
		call = p.call(now, Running)
		call.StartedAt = call.ReadAt.Add(-elapsed)
		call.lease(w.id, leaseTime)
		return put(tx, call)
	})
	return call, err
}

// Find returns the oldest live call with the key, or [ErrNotFound].
func (w *Worker) Find(ctx context.Context, key string) (*Call, error) {
	rows, err := w.store.db.Calls(ctx, storage.Query{Key: key, Live: true})
	if err != nil {
		return nil, err
	}
	for _, row := range slices.Backward(rows) {
		if c, err := decode(row); err != nil || c.Live() {
			return c, err
		}
	}
	return nil, ErrNotFound
}

// Resume returns the call with the id, live or not, if it is that caller's call
// of the tool with that definition. Otherwise it returns [ErrNotFound].
func (w *Worker) Resume(ctx context.Context, id, caller, definition string) (*Call, error) {
	c, err := first(w.store.db.Calls(ctx, storage.Query{IDs: []string{id}, Caller: caller}))
	if err == nil && c.books.Definition != definition {
		return nil, ErrNotFound
	}
	return c, err
}
