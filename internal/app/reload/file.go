package reload

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// quietTime is how long a changed file must stay the same before it is read.
	quietTime = 200 * time.Millisecond
	// pollInterval is for changes that the manifest's folder is not told of: to the
	// target of a link, to a folder above, or on a network file system.
	pollInterval = 2 * time.Second
)

// A manifestFile tells when the manifest has changed, and when it is safe to read.
type manifestFile struct {
	path   string
	logger *slog.Logger
	// watcher and mayHaveChanged are nil unless the file is watched.
	watcher        *fsnotify.Watcher
	mayHaveChanged chan struct{}
	// lastRead is the version of the latest reload, even one that failed, so that a mistake is logged once.
	lastRead version
}

// A version identifies what a file holds. That of a missing or unreadable file is zero.
type version struct {
	modified int64
	digest   [sha256.Size]byte
}

func newManifestFile(path string, watch bool, logger *slog.Logger) (*manifestFile, error) {
	f := &manifestFile{path: path, logger: logger}
	f.lastRead = f.version()
	// A file that cannot be read is left for the loader to explain.
	if !watch || f.lastRead == (version{}) {
		return f, nil
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("--watch: %w", err)
	}
	// Editors and Kubernetes replace the file, and a watch on the file itself would stay with the old one.
	if err := watcher.Add(filepath.Dir(path)); err != nil {
		_ = watcher.Close()
		return nil, fmt.Errorf("--watch: cannot watch the folder of %s: %w", path, err)
	}
	f.watcher, f.mayHaveChanged = watcher, make(chan struct{}, 1)
	go f.watch()
	return f, nil
}

// watch looks at no event's name, since Kubernetes swaps a link of another name. It
// passes events on once in quietTime, since the folder may hold a busy database.
func (f *manifestFile) watch() {
	check := time.NewTicker(pollInterval)
	defer check.Stop()
	eventSeen := false
	for {
		var open bool
		select {
		case _, open = <-f.watcher.Events:
		case _, open = <-f.watcher.Errors: // Events were lost.
		case <-check.C:
			wake(f.mayHaveChanged)
			check.Reset(pollInterval)
			eventSeen = false
			continue
		}
		if !open {
			return
		}
		if !eventSeen {
			eventSeen = true
			check.Reset(quietTime)
		}
	}
}

func (f *manifestFile) close() {
	if f.watcher != nil {
		_ = f.watcher.Close() // Nothing is lost if it fails.
	}
}

func (f *manifestFile) version() version {
	info, err := os.Stat(f.path)
	if err != nil || !info.Mode().IsRegular() {
		return version{}
	}
	data, err := os.ReadFile(f.path)
	if err != nil {
		return version{}
	}
	return version{modified: info.ModTime().UnixNano(), digest: sha256.Sum256(data)}
}

// changed reports whether the file differs from the version last read. If so, it first
// waits until the file has stayed the same for quietTime, or ctx has ended.
func (f *manifestFile) changed(ctx context.Context) bool {
	seen := f.version()
	if seen == f.lastRead {
		return false
	}
	for sleep(ctx, quietTime) {
		now := f.version()
		if now == seen {
			break
		}
		seen = now
	}
	return true
}

// beginRead waits until no program has the file open for writing, and notes its version.
func (f *manifestFile) beginRead(ctx context.Context) error {
	// A pipe is empty the second time, and opening one may never return.
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
		f.lastRead = version{}
		return fmt.Errorf("%s is not a regular file, so it cannot be read again", f.path)
	}
	for waited := false; ctx.Err() == nil; waited = true {
		f.lastRead = f.version()
		if !openForWriting(f.path) {
			return nil
		}
		if !waited {
			f.logger.Info("waiting to reload the manifest, which a program has open for writing")
		}
		sleep(ctx, quietTime)
	}
	return ctx.Err()
}
