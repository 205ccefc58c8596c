package sqlquery

import (
	"cmp"
	"fmt"

	"github.com/mcptools/mcp-tools/internal/backend"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/registry"
)

// A table collects a statement's answer as JSON, up to its limits.
type table struct {
	maxRows, maxBytes int

	keys     [][]byte // nil for a statement that returns no rows
	rows     []byte   // objects, with commas between them
	count    int
	capped   bool
	affected int64
}

func newTable(maxRows, maxBytes int) *table {
	return &table{maxRows: cmp.Or(maxRows, DefaultMaxRows), maxBytes: cmp.Or(maxBytes, backend.DefaultMaxOutput)}
}

// setColumns names the columns. A name that repeats, as in a join, gets a number.
func (t *table) setColumns(names []string) {
	taken := map[string]bool{}
	for _, name := range names {
		key := name
		for n := 2; taken[key]; n++ {
			key = fmt.Sprintf("%s_%d", name, n)
		}
		taken[key] = true
		t.keys = append(t.keys, plainjson.Quote(key))
	}
}

// add appends the row whose cells, as JSON, cell returns. It reports false once
// the table is full. The first row is taken whatever its size.
func (t *table) add(cell func(column int) []byte) bool {
	if t.capped = t.capped || t.count == t.maxRows; t.capped {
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
	if t.capped = t.count > 0 && len(t.rows) > t.maxBytes; t.capped {
		t.rows = t.rows[:before]
		return false
	}
	t.count++
	return true
}

func (t *table) result() registry.Result {
	var answer []byte
	switch {
	case t.keys == nil:
		answer = fmt.Appendf(nil, `{"rows_affected":%d}`, t.affected)
	case t.capped:
		// The notice comes first, to survive a later cut of the text.
		answer = fmt.Appendf(nil, `{"truncated":true,"note":"There are more rows than these first %d.","rows":[%s]}`, t.count, t.rows)
	default:
		answer = fmt.Appendf(nil, "[%s]", t.rows)
	}
	if len(t.rows) <= t.maxBytes {
		return registry.Result{JSON: answer}
	}
	output := backend.NewOutput(t.maxBytes)
	_, _ = output.Write(answer)
	return output.Result()
}
