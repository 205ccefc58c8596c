package sqlstore

import (
	"context"
	"database/sql/driver"
	"errors"
)

// maxPrepared is several times the number of statements that calls use.
const maxPrepared = 128

// A preparing connector makes SQLite connections that compile each statement once,
// as pgx's do. Compiling is otherwise most of the cost of a short statement.
type preparing struct{ driver.Connector }

func (p preparing) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := p.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &preparingConn{conn.(sqliteConn), map[string]sqliteStmt{}}, nil
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.SessionResetter
	driver.Validator
}

type sqliteStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// A preparingConn's user must close a query's rows before running it again.
type preparingConn struct {
	sqliteConn
	prepared map[string]sqliteStmt
}

// PrepareContext is how database/sql runs every statement, since this type hides
// the driver's shortcuts.
func (c *preparingConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if c.prepared[query] == nil {
		stmt, err := c.sqliteConn.PrepareContext(ctx, query)
		if err != nil || len(c.prepared) == maxPrepared {
			return stmt, err
		}
		c.prepared[query] = stmt.(sqliteStmt)
	}
	return keptStmt{c.prepared[query]}, nil
}

func (c *preparingConn) Close() (err error) {
	for _, stmt := range c.prepared {
		err = errors.Join(err, stmt.Close())
	}
	return errors.Join(err, c.sqliteConn.Close())
}

// A keptStmt is closed only with its connection.
type keptStmt struct{ sqliteStmt }

func (keptStmt) Close() error { return nil }
