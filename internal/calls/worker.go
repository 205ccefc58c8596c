package calls

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// leaseTime is how long a dead worker's calls still look alive.
	leaseTime     = 10 * time.Second
	renewInterval = leaseTime / 5
	// handoverTime is how long an outcome may take to reach a caller before
	// an identical call is given it too.
	handoverTime  = 3 * time.Second
	pruneInterval = time.Minute
)

// A Worker is one executor's presence in a store: it takes the steps of calls,
// holds their leases, and hears of the steps that others take.
type Worker struct {
	store  *Store
	id     string
	logger *slog.Logger
	// keep is the duration from [Worker.SetLogKeep].
	keep atomic.Int64

	mu           sync.Mutex
	watches      map[string][]*Watch
	unwritten    logQueue
	quotaBatches quotaBatches

	grantQueries grantQueries
	// pollPace belongs to the poller's goroutine.
	pollPace pace

	poller, renewer, flusher periodicTask
	stop                     context.CancelFunc
	tasks                    sync.WaitGroup
	closing                  sync.Once
}

// NewWorker starts a worker, which reports trouble in the background to logger.
func NewWorker(s *Store, logger *slog.Logger) *Worker {
	ctx, stop := context.WithCancel(context.Background())
	w := &Worker{store: s, id: rand.Text(), logger: logger, watches: map[string][]*Watch{}, stop: stop}
	w.quotaBatches.open = map[string]*quotaBatch{}
	w.poller = w.repeat(ctx, w.pollPace.next, w.poll)
	w.renewer = w.repeat(ctx, every(renewInterval), w.renew)
	w.flusher = w.repeat(ctx, every(flushInterval), w.flush)
	w.repeat(ctx, every(pruneInterval), w.prune).wake()
	return w
}

// SetLogKeep says how long the log keeps the entries that this worker writes from now on, and all the
// entries of the calls that it stores. Zero is [LogRetention].
func (w *Worker) SetLogKeep(d time.Duration) { w.keep.Store(int64(d)) }

func (w *Worker) logKeep() time.Duration { return cmp.Or(time.Duration(w.keep.Load()), LogRetention) }

// Close stops the worker's background work, and writes what is left of the log.
// It may be called more than once, and concurrently.
func (w *Worker) Close() { w.closing.Do(w.close) }

func (w *Worker) close() {
	w.stop()
	w.tasks.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	w.flush(ctx)
	// Most stdio servers live for less than a pruneInterval.
	_ = w.store.prune(ctx, w.logKeep())
}

func (w *Worker) prune(ctx context.Context) bool {
	if err := w.store.prune(ctx, w.logKeep()); err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		w.logger.Warn("cannot prune the store", "error", err)
	}
	return true
}
