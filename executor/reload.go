package executor

import (
	"cmp"
	"context"
	"fmt"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/registry"
)

// Reload puts other tools and options in force, all at once. After an error nothing has changed.
// The Name must stay the same. Store, Logger, Observe and MaxInFlight are not read: they stay as
// they were given to [New].
//
// A tool that has started finishes as it began. A call that is still waiting for approval goes on
// under the new options, and is denied if its tool is gone or has another destination or schema.
// unused is closed once no call uses the previous tools, so that what they hold can be closed.
func (e *Executor) Reload(reg *registry.Registry, opts Options) (unused <-chan struct{}, err error) {
	next, err := newCatalog(reg, opts)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	previous := e.catalog
	if next.Name != previous.Name {
		return nil, fmt.Errorf("the name cannot change from %q to %q without a restart", previous.Name, next.Name)
	}
	next.Observe, next.MaxInFlight = previous.Observe, previous.MaxInFlight
	next.reloaded = true
	e.catalog = next
	e.worker.SetLogKeep(next.Log.Keep)
	close(previous.replaced)
	if e.newWork == &e.work {
		e.work.Go(func() { e.endOutdatedRequests(previous) })
		e.work.Go(func() { e.endOutdatedGrants(previous) })
	}
	released := make(chan struct{})
	go func() {
		previous.users.Wait()
		close(released)
	}()
	return released, nil
}

// Changed returns a channel that the next [Executor.Reload] closes.
func (e *Executor) Changed() <-chan struct{} { return e.currentCatalog().replaced }

// endOutdatedRequests spares reviewers the requests that a reload has left unable to run. One that
// it misses ends when its caller resumes it.
func (e *Executor) endOutdatedRequests(previous *catalog) {
	ctx, cancel := context.WithTimeout(context.Background(), stepTimeout)
	defer cancel()
	requests, err := e.store.List(ctx, calls.Filter{Name: previous.Name, Brief: true})
	next := e.currentCatalog() // A later reload may have undone this one.
	for _, request := range requests {
		// Another manifest of the same name may share the store, and its requests are not ours to end.
		wasOurs := previous.plan(request.Tool).validity.Covers(request)
		if !wasOurs || next.plan(request.Tool).validity.Covers(request) {
			continue
		}
		why := toolChangedError(request)
		outcome := calls.Outcome{Kind: string(why.Kind), Message: why.Message}
		_, refusalErr := e.worker.Refuse(ctx, request.ID, request.State, outcome)
		if conflictingState(refusalErr) == nil {
			err = cmp.Or(err, refusalErr)
		}
	}
	if err != nil {
		e.logger.Warn("cannot end the requests for tools that have changed", "error", err)
	}
}
