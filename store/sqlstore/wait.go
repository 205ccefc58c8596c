package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// An operation whose context has no deadline says that it is waiting after
// noticeAfter, and fails after giveUpAfter. Tests shorten both.
var (
	noticeAfter = 2 * time.Second
	giveUpAfter = 30 * time.Second
)

// errLocked says what to do about a lock that is never released.
var errLocked = errors.New("another process holds the store's lock; if one is suspended, resume it or end it")

// limitedKey marks a context whose waiting is already limited.
type limitedKey struct{}

func withoutWaitLimit(ctx context.Context) context.Context {
	return context.WithValue(ctx, limitedKey{}, true)
}

// A waitLimit keeps one operation from waiting in silence, or for good.
type waitLimit struct {
	cancel         context.CancelCauseFunc
	notice, giveUp *time.Timer
}

// limitWait starts an operation. The caller must call end.
func limitWait(ctx context.Context) (context.Context, waitLimit) {
	_, hasDeadline := ctx.Deadline()
	if hasDeadline || ctx.Value(limitedKey{}) != nil {
		return ctx, waitLimit{}
	}
	ctx, cancel := context.WithCancelCause(withoutWaitLimit(ctx))
	limit := giveUpAfter
	return ctx, waitLimit{
		cancel: cancel,
		notice: time.AfterFunc(noticeAfter, func() {
			slog.Warn("waiting for the store, which another process may have locked", "at_most", limit.String())
		}),
		giveUp: time.AfterFunc(limit, func() {
			cancel(fmt.Errorf("the store did not answer in %s: %w", limit, context.DeadlineExceeded))
		}),
	}
}

// answered lets the rest of the operation take as long as it needs.
func (w waitLimit) answered() {
	if w.cancel != nil {
		w.notice.Stop()
		w.giveUp.Stop()
	}
}

func (w waitLimit) end() {
	if w.cancel != nil {
		w.answered()
		w.cancel(nil)
	}
}

// withCause replaces a driver's bare "context canceled" with the reason why ctx ended.
func withCause(ctx context.Context, err error) error {
	explained := errors.Is(err, errLocked) || errors.Is(err, storage.ErrCommitUnknown)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) && !explained {
		return context.Cause(ctx)
	}
	return err
}

// retryBusy repeats try while another process has the database locked. Every
// read and every transaction starts here.
func (db *database) retryBusy(ctx context.Context, try func() error) error {
	attempt := func() error {
		if err := db.files.verify(); err != nil {
			return err
		}
		return try()
	}
	err := attempt()
	if !db.busy(err) {
		return err
	}
	ctx, wait := limitWait(ctx)
	defer wait.end()
	for db.busy(err) {
		time.Sleep(time.Millisecond)
		err = attempt()
		if err != nil && ctx.Err() != nil {
			return fmt.Errorf("%w: %w", errLocked, context.Cause(ctx))
		}
	}
	return err
}
