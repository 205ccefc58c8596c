// Package reload keeps a running server's tools up to date with its manifest and
// its upstream servers. It loads one version at a time, hands it to the server, and
// closes the previous one after its last call.
package reload

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/backend/parent"
	"github.com/mcptools/mcp-tools/internal/app/catalog"
)

// relistDelay gathers a burst of an upstream's notifications into one listing.
const relistDelay = 100 * time.Millisecond

// Options configure [Open].
type Options struct {
	// WithoutTokens, Parent and Store are those of [catalog.Options].
	WithoutTokens bool
	Parent        *parent.Program
	Store         catalog.Store
	// Path is the manifest.
	Path string
	// Each signal on Signals reloads the manifest.
	Signals <-chan os.Signal
	// Watch also reloads it when the file changes.
	Watch bool
	// Logger hears of each reload, and why one failed.
	Logger *slog.Logger
	// Secrets is given the secrets of each version before anything is logged of it.
	Secrets func([]string)
}

// An ApplyFunc makes a server use a set, or returns an error and changes nothing.
// previousUnused is closed when no call uses the set before it any more.
type ApplyFunc func(*catalog.Set) (previousUnused <-chan struct{}, err error)

// A Reloader owns every version of the tools that is still in use.
type Reloader struct {
	opts Options
	file *manifestFile
	// upstreamChanged holds one value for any number of notifications.
	upstreamChanged chan struct{}

	current *catalog.Set
	// retiring counts the replaced sets that are not closed yet.
	retiring sync.WaitGroup
	closing  chan struct{}
}

// Open loads the first version. Call [Reloader.Close] afterwards.
func Open(ctx context.Context, opts Options) (*Reloader, *catalog.Set, error) {
	file, err := newManifestFile(opts.Path, opts.Watch, opts.Logger)
	if err != nil {
		return nil, nil, err
	}
	r := &Reloader{opts: opts, file: file, upstreamChanged: make(chan struct{}, 1), closing: make(chan struct{})}
	r.current, err = r.openSet(ctx)
	if err != nil {
		file.close()
		return nil, nil, err
	}
	return r, r.current, nil
}

// Start reloads in the background until ctx ends or stop is called. stop returns
// once no reload is under way.
func (r *Reloader) Start(ctx context.Context, apply ApplyFunc) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { r.run(ctx, apply) })
	return func() {
		cancel()
		running.Wait()
	}
}

// Close closes every version. Stop the reloads and close the executor first.
func (r *Reloader) Close() {
	close(r.closing)
	r.file.close()
	r.closeSet(r.current)
	r.retiring.Wait()
}

func (r *Reloader) run(ctx context.Context, apply ApplyFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.opts.Signals:
			r.reload(ctx, apply)
		case <-r.file.mayHaveChanged:
			if r.file.changed(ctx) {
				r.reload(ctx, apply)
			}
		case <-r.upstreamChanged:
			r.relist(ctx, apply)
		}
	}
}

func (r *Reloader) reload(ctx context.Context, apply ApplyFunc) {
	set, err := r.openCompleteFile(ctx)
	if err == nil {
		err = r.replace(set, apply)
	}
	switch {
	case err == nil:
		r.opts.Logger.Info("reloaded the manifest", "tools", len(set.Registry.Tools()))
	case ctx.Err() == nil:
		r.opts.Logger.Error("the manifest was not reloaded, and nothing changed", "reason", err.Error())
	}
}

func (r *Reloader) relist(ctx context.Context, apply ApplyFunc) {
	if !sleep(ctx, relistDelay) {
		return
	}
	set, err := r.current.Relist(ctx)
	if err == nil {
		err = r.replace(set, apply)
	}
	switch {
	case err == nil:
		r.opts.Logger.Info("listed the tools of upstream servers again", "tools", len(set.Registry.Tools()))
	case ctx.Err() == nil:
		r.opts.Logger.Error("an upstream server's new tools were refused, and nothing changed", "reason", err.Error())
	}
}

// openCompleteFile opens a version that nobody wrote to while it was read. The first
// part of a manifest may well be valid, and lack the rules.
func (r *Reloader) openCompleteFile(ctx context.Context) (*catalog.Set, error) {
	for {
		if err := r.file.beginRead(ctx); err != nil {
			return nil, err
		}
		set, err := r.openSet(ctx)
		if !r.file.changed(ctx) {
			return set, err
		}
		if err == nil {
			r.closeSet(set)
		}
	}
}

func (r *Reloader) openSet(ctx context.Context) (*catalog.Set, error) {
	return catalog.Open(ctx, r.opts.Path, catalog.Options{
		Logger: r.opts.Logger, Secrets: r.opts.Secrets, Previous: r.current, WithoutTokens: r.opts.WithoutTokens,
		Parent: r.opts.Parent, Store: r.opts.Store, ToolsChanged: func() { wake(r.upstreamChanged) },
	})
}

// replace makes next the current set, or closes it.
func (r *Reloader) replace(next *catalog.Set, apply ApplyFunc) error {
	previous := r.current
	unused, err := apply(next)
	if err != nil {
		r.closeSet(next)
		return err
	}
	r.current = next
	for _, warning := range next.Warnings {
		if !slices.Contains(previous.Warnings, warning) {
			r.opts.Logger.Warn(warning)
		}
	}
	r.retiring.Go(func() {
		select {
		case <-unused:
		case <-r.closing:
		}
		r.closeSet(previous)
	})
	return nil
}

func (r *Reloader) closeSet(set *catalog.Set) {
	if err := set.Close(); err != nil {
		r.opts.Logger.Debug("an upstream server or a database did not close cleanly", "error", err)
	}
}

// wake puts a value in a channel of capacity one, unless it has one.
func wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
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
