package sqlquery

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/registry"
)

// maxRowBytes bounds one row, which is read whole so that no secret in it is cut before redaction.
const maxRowBytes = 32 << 20

var errRowTooLarge = registry.Errorf("a row is over %d MiB; ask for a part of its large values", maxRowBytes>>20)

// A table collects a statement's answer as JSON, up to its limits.
type table struct {
	maxRows, maxBytes int

	keys     [][]byte // nil for a statement that returns no rows
	rows     []byte   // objects, with commas between them
	count    int      // of the rows that are kept
	seen     int      // the number of rows that were offered
	capped   bool
	affected int64
}

func newTable(maxRows, maxBytes int) *table {
	return &table{maxRows: cmp.Or(maxRows, DefaultMaxRows), maxBytes: cmp.Or(maxBytes, backend.DefaultMaxOutput)}
}

// setColumns names the columns. A name that repeats, as in a join, gets a number
// that makes it differ from every other column.
func (t *table) setColumns(names []string) {
	taken := map[string]bool{}
	for _, name := range names {
		key := name
		for n := 2; taken[key] || key != name && slices.Contains(names, key); n++ {
			key = fmt.Sprintf("%s_%d", name, n)
		}
		taken[key] = true
		t.keys = append(t.keys, plainjson.Quote(key))
	}
}

// add appends the row whose cells, as JSON, cell returns. It reports false once
// the table is full. The first row is taken whatever its size.
func (t *table) add(cell func(column int) []byte) bool {
	t.seen++
	if t.capped || t.count == t.maxRows {
		t.capped = true
		return false
	}
	before := len(t.rows)
	if t.count > 0 {
		t.rows = append(t.rows, ',')
	}
	separator := byte('{')
	for i, key := range t.keys {
		t.rows = fmt.Appendf(t.rows, "%c%s:%s", separator, key, cell(i))
		separator = ','
	}
	t.rows = append(t.rows, '}')
	if t.count > 0 && len(t.rows) > t.maxBytes {
		t.capped = true
		t.rows = t.rows[:before]
		return false
	}
	t.count++
	return true
}

// result returns the answer to stmt. The executor cuts one that is over maxResult bytes, unless that is 0.
func (t *table) result(stmt *statement, maxResult int) registry.Result {
	if t.keys == nil {
		return registry.Result{JSON: fmt.Appendf(nil, `{"rows_affected":%d}`, t.affected)}
	}
	rows := fmt.Appendf(nil, "[%s]", t.rows)
	if !t.capped {
		return registry.Result{JSON: rows}
	}
	// The note does not count the rows that are shown, because redaction may yet make them too long.
	note := "There are more rows than these."
	if stmt.returning && !stmt.readOnly {
		note = fmt.Sprintf("The statement ran to its end and returned %d rows, of which these are the first.", t.seen)
	}
	answer := fmt.Appendf(nil, `{"truncated":true,"note":%s,"rows":%s}`, plainjson.Quote(note), rows)
	if maxResult > 0 && len(answer) > maxResult {
		// Told that the rows are unfinished, the executor does not take their number for the total.
		return registry.Result{JSON: rows, Truncated: true}
	}
	return registry.Result{JSON: answer}
}
