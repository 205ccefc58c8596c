// Package executor is the one way to run a tool. Every call takes the same path:
//
//	resolve → prepare → guard → authorize → reserve → invoke → filter → record
//
// [Executor.Call] takes a call along it, and reports what went wrong as an
// [*Error] of some [Kind].
//
// # Slow answers
//
// An agent gives up on a call after some seconds, and its model then tries
// again. So the executor answers within [Options.AnswerWithin], if need be with
// [ApprovalPending] or [ToolRunning], and the next identical call joins the open
// one instead of starting another. An approval is spent in the store before the
// tool starts, and only while a caller is waiting: no effect happens without an
// approval, twice, or behind an agent's back.
package executor

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/store"
)

const (
	// shutdownGrace is how long work that can be given up goes on after [Executor.Drain].
	shutdownGrace = 5 * time.Second
	// stepTimeout bounds a step in the store that no caller is waiting for.
	stepTimeout = 5 * time.Second
	// briefStep bounds one that a call can do without, or that it begins at its deadline.
	briefStep = time.Second
)

// An Executor runs the tools of a registry. It is safe for concurrent use.
type Executor struct {
	store  *calls.Store
	worker *calls.Worker
	logger *slog.Logger
	// sharesStore says that the store came from outside, so others may be using it.
	sharesStore bool
	// hasStored says that this executor has put a started call in the store.
	hasStored    atomic.Bool
	startedTools startedTools
	inFlight     atomic.Int64
	// recheckTurn is held by one call at a time, from its recheck until its tool has ended.
	recheckTurn chan struct{}
	// readers admits the requests that read a kept result.
	readers chan struct{}

	// A shutdown goes through these three in order.
	draining, graceOver, aborted phase

	mu      sync.RWMutex
	catalog *catalog
	// newWork is where a new request counts: in work, in lateWork once Close has
	// begun, and nowhere once work is done.
	newWork *sync.WaitGroup
	// lateWork is for requests that may only wait for a call that exists.
	work, lateWork sync.WaitGroup
}

// A phase is a context that is done once the phase has begun.
type phase struct {
	context.Context
	begin context.CancelFunc
}

func newPhase(parent context.Context) phase {
	ctx, begin := context.WithCancel(parent)
	return phase{ctx, begin}
}

// New returns an executor for the tools of reg. Each pattern of a guard or a
// limit must match a tool that reg already has, since a misspelt one would
// protect nothing. Close the executor when done.
func New(reg *registry.Registry, opts Options) (*Executor, error) {
	catalog, err := newCatalog(reg, opts)
	if err != nil {
		return nil, err
	}
	if opts.Store == nil && opts.Log != (LogOptions{}) {
		return nil, errors.New("the option Log needs a Store, from which the log can be read")
	}
	e := &Executor{catalog: catalog, logger: cmp.Or(opts.Logger, slog.Default()), sharesStore: opts.Store != nil}
	if !e.sharesStore {
		opts.Store = store.Memory()
	}
	e.store = (*calls.Store)(opts.Store)
	e.worker = calls.NewWorker(e.store, e.logger)
	e.worker.SetLogKeep(opts.Log.Keep)
	e.startedTools.byName = map[string]definitions{}
	e.newWork, e.recheckTurn = &e.work, make(chan struct{}, 1)
	e.readers = make(chan struct{}, maxReaders)
	e.aborted = newPhase(context.Background())
	e.graceOver = newPhase(e.aborted)
	e.draining = newPhase(e.graceOver)
	if catalog.FindReviewer != nil {
		e.work.Go(func() { e.endOutdatedGrants(catalog) })
	}
	return e, nil
}

// Tools returns the tools on the executor's target, in the registry's order, and then its helper tools.
func (e *Executor) Tools() []*registry.Tool {
	c := e.currentCatalog()
	tools := slices.DeleteFunc(c.registry.Tools(), func(t *registry.Tool) bool {
		return !t.OnTarget(c.Target) || c.offers(HelperTool(t.Name))
	})
	for _, helper := range c.HelperTools {
		tools = append(tools, helper.Tool())
	}
	return tools
}

// AnswerWithin returns [Options.AnswerWithin], or its default.
func (e *Executor) AnswerWithin() time.Duration { return e.currentCatalog().AnswerWithin }

// LostLogEntries returns the number of calls that are missing from the call
// log because the store could not take them.
func (e *Executor) LostLogEntries() int64 { return e.worker.Lost() }

// Drain begins a shutdown, and returns at once. Callers that wait for a decision
// are told to call again, and no further approved call starts. Tools that have
// started run to their end, with one exception: a call without approval whose run
// is only a [Request.Session] gets five more seconds.
func (e *Executor) Drain() {
	if e.draining.Err() == nil {
		e.draining.begin()
		grace := time.AfterFunc(shutdownGrace, e.graceOver.begin)
		context.AfterFunc(e.aborted, func() { grace.Stop() })
	}
}

// Close drains the executor, waits until every started tool has ended and been
// recorded, and refuses new calls. Meanwhile a caller may still resume or retry a
// call that exists. If ctx ends first, the tools are cancelled.
func (e *Executor) Close(ctx context.Context) error {
	e.mu.Lock()
	if e.newWork != nil {
		e.newWork = &e.lateWork
	}
	e.mu.Unlock()
	e.Drain()

	stop := context.AfterFunc(ctx, e.aborted.begin)
	e.work.Wait()
	e.mu.Lock()
	e.newWork = nil
	e.mu.Unlock()
	e.lateWork.Wait()
	inTime := stop()
	e.aborted.begin()
	e.worker.Close()
	if !inTime {
		return ctx.Err()
	}
	return nil
}

// enter returns the catalog in force, held for a new request, and adds the request to the work
// that Close waits for. That work is nil if it is too late.
func (e *Executor) enter() (*catalog, *sync.WaitGroup) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.newWork != nil {
		e.newWork.Add(1)
	}
	e.catalog.users.Add(1)
	return e.catalog, e.newWork
}

// useCatalog returns the catalog in force, held for one more user.
func (e *Executor) useCatalog() *catalog {
	e.mu.RLock()
	defer e.mu.RUnlock()
	e.catalog.users.Add(1)
	return e.catalog
}

func (e *Executor) currentCatalog() *catalog {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.catalog
}

// persist takes a step in the store on nobody's behalf, and keeps trying through
// an outage: for two minutes, or until a shutdown's grace is over.
func (e *Executor) persist(what, id string, step func(context.Context) error) {
	giveUp := time.Now().Add(2 * time.Minute)
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		ctx, cancel := context.WithTimeout(context.Background(), stepTimeout)
		err := step(ctx)
		cancel()
		gone := errors.Is(err, calls.ErrNotFound) || errors.Is(err, calls.ErrDamaged)
		if err == nil || gone || conflictingState(err) != nil {
			return
		}
		if time.Now().After(giveUp) || !sleep(e.graceOver, pause) {
			e.logger.Error("gave up recording "+what, "request_id", id, "error", err)
			return
		}
		e.logger.Warn("cannot record "+what+"; trying again", "request_id", id, "error", err)
	}
}

// conflictingState returns the call as it stands if err says that somebody else moved it first.
func conflictingState(err error) *calls.Call {
	late, ok := errors.AsType[*calls.StateError](err)
	if !ok {
		return nil
	}
	return late.Call
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
