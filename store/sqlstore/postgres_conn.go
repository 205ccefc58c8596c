package sqlstore

import (
	"context"
	"database/sql/driver"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// Settings last for one transaction, since behind a pooler the next one may run
// in another session.
const (
	// The isolation level lets a transaction see what was committed while it waited
	// for a lock, whatever the database's default is. The timeouts free the lock
	// of a replica that freezes or is cut off, between statements or in the middle of an answer.
	beginRelaxed = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5s'; " +
		"SET LOCAL tcp_user_timeout = '5s'; " + takeTurn
	// Writers take turns, as in SQLite, so that one transaction can take many steps in any order and never
	// deadlock. The first release holds the lock of this name while it migrates.
	takeTurn = "SELECT pg_advisory_xact_lock(hashtextextended('mcp-tools migrations', 0))"
	// Every value but off waits for the disk, and some wait for standbys too, so
	// those are kept. Setting them again keeps a reload from changing them midway.
	beginDurable = beginRelaxed + "; SELECT set_config('synchronous_commit', " +
		"coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), true)"
	// Every statement sees the database as the first one did.
	beginSnapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
)

// A postgresConnector makes connections that send a transaction's settings
// together with its BEGIN, which saves a round trip.
type postgresConnector struct{ driver.Connector }

func (p postgresConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := p.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &postgresConn{Conn: conn.(*stdlib.Conn)}, nil
}

type postgresConn struct {
	*stdlib.Conn
	reused bool
}

// ResetSession is called before each use of a connection but the first.
func (c *postgresConn) ResetSession(ctx context.Context) error {
	c.reused = true
	return c.Conn.ResetSession(ctx)
}

// readOnly reports a session that cannot write. PostgreSQL tells that from version 14.
func (c *postgresConn) readOnly() bool {
	session := c.Conn.Conn().PgConn()
	return session.ParameterStatus("default_transaction_read_only") == "on" ||
		session.ParameterStatus("in_hot_standby") == "on"
}

func (c *postgresConn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	conn := c.Conn.Conn()
	begin := beginRelaxed
	if ctx.Value(durableKey{}) == true {
		begin = beginDurable
	}
	if opts.ReadOnly {
		begin = beginSnapshot
	}
	// A session stays read-only after the database is writable again, or its name
	// has moved to a new primary. This error has database/sql try a new one.
	if conn.IsClosed() || (c.reused && c.readOnly()) {
		return nil, driver.ErrBadConn
	}
	tx, err := conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: begin})
	if err != nil {
		return nil, err
	}
	return postgresTx{ctx, tx}, nil
}

type postgresTx struct {
	ctx context.Context
	tx  pgx.Tx
}

func (t postgresTx) Commit() error   { return t.tx.Commit(t.ctx) }
func (t postgresTx) Rollback() error { return t.tx.Rollback(t.ctx) }
