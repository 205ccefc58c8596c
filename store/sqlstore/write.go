package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// commitTimeout bounds a commit whose context has no earlier deadline.
const commitTimeout = 5 * time.Second

// durableKey is the context key that tells a connection whether the transaction
// that it begins is durable. database/sql has no option for that.
type durableKey struct{}

func (db *database) Write(ctx context.Context, durable bool, fn func(storage.Tx) error) error {
	return db.write(ctx, durable, func(tx *transaction) error { return fn(tx) })
}

func (db *database) write(ctx context.Context, durable bool, fn func(*transaction) error) error {
	ctx, wait := limitWait(ctx)
	defer wait.end()
	err := withCause(ctx, db.transact(withoutWaitLimit(ctx), durable, fn))
	if errors.Is(err, context.DeadlineExceeded) {
		db.health.failed(err)
	}
	return err
}

func (db *database) transact(ctx context.Context, durable bool, fn func(*transaction) error) error {
	select {
	case db.writers <- struct{}{}:
		defer func() { <-db.writers }()
	case <-ctx.Done():
		return ctx.Err()
	}
	pool := db.relaxed
	if durable {
		pool = db.durable
	}

	// A commit cut short leaves its outcome in doubt, so cancelling ctx stops the
	// transaction only until then.
	txCtx, abort := context.WithCancel(context.WithValue(context.WithoutCancel(ctx), durableKey{}, durable))
	defer abort()
	detach := context.AfterFunc(ctx, abort)
	defer detach()

	var tx *sql.Tx
	if err := db.retryBusy(ctx, func() (err error) {
		tx, err = pool.BeginTx(txCtx, nil)
		return err
	}); err != nil {
		db.health.failed(err)
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It fails only after a commit, or with the connection.
	t := &transaction{db: db, ctx: txCtx, tx: tx}
	if err := fn(t); err != nil {
		return err
	}
	if err := t.writeLog(); err != nil {
		return err
	}
	if !detach() {
		return ctx.Err()
	}
	err := db.commit(ctx, tx)
	abort() // This closes a stalled connection, on which the deferred rollback could wait.
	if err != nil {
		db.health.failed(err)
		return err
	}
	db.health.committed()
	if durable {
		// The commit is worth nothing if it went to a file that nobody else can see.
		if err := db.files.verify(); err != nil {
			return fmt.Errorf("%w: %w", storage.ErrCommitUnknown, err)
		}
	}
	return nil
}

// commit waits for tx to commit, until ctx's deadline at the latest.
func (db *database) commit(ctx context.Context, tx *sql.Tx) error {
	wait := commitTimeout
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline))
	}
	// Nothing interrupts SQLite while it waits for the disk, hence the goroutine.
	done := make(chan error, 1)
	go func() { done <- tx.Commit() }()
	select {
	case err := <-done:
		if err == nil || db.rolledBack(err) {
			return err
		}
		return fmt.Errorf("%w: %w", storage.ErrCommitUnknown, err)
	case <-time.After(wait):
		return fmt.Errorf("%w: %w", storage.ErrCommitUnknown, context.DeadlineExceeded)
	}
}
