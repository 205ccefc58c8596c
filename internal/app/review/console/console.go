// Package console is the reviewer's side in a terminal: requests and the call log
// as text or JSON, decisions, and the watcher. Everything that it prints from the
// store passes through package visible.
package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/review/access"
	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/store"
)

// pollInterval is how often a watcher or a follower reads the store.
const pollInterval = 250 * time.Millisecond

// A Console is one person's view of a store, or of a server.
type Console struct {
	Source access.Source
	Out    io.Writer
	// JSON prints for programs instead of people.
	JSON bool
	// Logger is told when the store stops and starts answering a watcher or a follower.
	Logger *slog.Logger

	unreachable bool
}

// find returns the request that prefix names.
func (c *Console) find(ctx context.Context, prefix string) (*access.Request, error) {
	call, err := c.Source.Get(ctx, prefix)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, fmt.Errorf("%w: %q; `mcp-tools approvals list` shows the open ones", err, prefix)
	case errors.Is(err, store.ErrAmbiguous):
		return nil, fmt.Errorf("%q: %w", prefix, err)
	}
	return call, err
}

// lasting reports whether a poll failed in a way that waiting will not mend.
func lasting(err error) bool { return errors.Is(err, access.ErrSignedOut) }

// polled reports whether a poll worked, and logs each outage once.
func (c *Console) polled(ctx context.Context, err error) bool {
	switch failed := err != nil; {
	case ctx.Err() != nil, failed == c.unreachable:
	case failed:
		c.Logger.Warn("the store cannot be read; trying again", "error", err)
	default:
		c.Logger.Info("the store is back")
	}
	c.unreachable = err != nil
	return err == nil
}

// printable is an error whose text, which may quote the store, is safe in a terminal.
type printable struct{ error }

func (e printable) Error() string { return visible.Text(e.error.Error()) }
func (e printable) Unwrap() error { return e.error }
