package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// A querier is a pool or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// conditions builds a WHERE clause in which every value is a bound parameter.
type conditions struct {
	terms []string
	args  []any
}

// add appends a term, in which %s stands for value.
func (c *conditions) add(term string, value any) {
	c.terms = append(c.terms, fmt.Sprintf(term, c.bind(value)))
}

// bind returns the parameter that stands for value.
func (c *conditions) bind(value any) string {
	c.args = append(c.args, value)
	return "$" + strconv.Itoa(len(c.args))
}

// equal selects by column, unless value is empty.
func (c *conditions) equal(column, value string) {
	if value != "" {
		c.add(column+" = %s", text(value))
	}
}

// startsWith selects by the beginning of column, unless prefix is empty.
func (c *conditions) startsWith(column, prefix string) {
	if prefix != "" {
		c.add("substr("+column+", 1, length(CAST(%[1]s AS TEXT))) = %[1]s", text(prefix))
	}
}

func (c *conditions) String() string {
	if len(c.terms) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.terms, " AND ")
}

func limit(n int) string {
	if n <= 0 {
		return ""
	}
	return " LIMIT " + strconv.Itoa(n)
}

// collect runs a query and scans each of its rows.
func collect[T any](
	ctx context.Context, q querier, query string, args []any, scan func(*sql.Rows) (T, error),
) (all []T, err error) {
	err = stream(ctx, q, query, args, func(rows *sql.Rows) error {
		v, err := scan(rows)
		all = append(all, v)
		return err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// stream runs a query and visits each of its rows, holding one at a time.
func stream(ctx context.Context, q querier, query string, args []any, visit func(*sql.Rows) error) error {
	ctx, wait := limitWait(ctx)
	defer wait.end()
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return withCause(ctx, err)
	}
	wait.answered()
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func text(s string) string { return storage.Text(s) }

// list is one parameter for any number of strings; see dialect.each.
func list(values []string) string {
	clean := make([]string, len(values))
	for i, v := range values {
		clean[i] = text(v)
	}
	data, _ := json.Marshal(clean) // Strings always marshal.
	return string(data)
}

func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}
