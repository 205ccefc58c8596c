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
	// for a lock, whatever the database's default is. The timeout frees the locks
	// of a replica that freezes or is cut off while it holds them.
	beginRelaxed = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5s'"
	beginDurable = beginRelaxed
)

// A postgresConnector makes connections that send a transaction's settings
// together with its BEGIN, which saves a round trip.
type postgresConnector struct{ driver.Connector }

func (p postgresConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := p.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return postgresConn{conn.(*stdlib.Conn)}, nil
}

type postgresConn struct{ *stdlib.Conn }

func (c postgresConn) BeginTx(ctx context.Context, _ driver.TxOptions) (driver.Tx, error) {
	conn := c.Conn.Conn()
	begin := beginRelaxed
	if ctx.Value(durableKey{}) == true {
		begin = beginDurable
	}
	if conn.IsClosed() {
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
