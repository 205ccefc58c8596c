package sqlquery

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"modernc.org/sqlite"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// sqliteArgument binds the list of an IN as JSON, in which each item is what it would be if bound alone.
func sqliteArgument(b binding, value any) any {
	if !b.list {
		return sqliteValue(value)
	}
	items := []any{}
	for _, item := range listItems(value) {
		items = append(items, sqliteValue(item))
	}
	return backend.Text(items)
}

// sqliteValue binds arrays and objects as JSON text, and also a number that
// neither of SQLite's numeric types could hold exactly.
func sqliteValue(value any) any {
	switch value := value.(type) {
	case nil, bool, string:
		return value
	case json.Number:
		if i, err := value.Int64(); err == nil {
			return i
		}
		f, err := value.Float64()
		sent, ok := exact(value)
		stored, _ := exact(json.Number(strconv.FormatFloat(f, 'g', -1, 64)))
		if err == nil && ok && sent.Cmp(stored) == 0 {
			return f
		}
	}
	return backend.Text(value)
}

// exact returns the value of n, unless it is so far from 1 that working it out would be slow.
func exact(n json.Number) (*big.Rat, bool) {
	if _, exponent, _ := strings.Cut(strings.ToLower(n.String()), "e"); len(exponent) > len("-308") || len(n) > 400 {
		return nil, false
	}
	return new(big.Rat).SetString(n.String())
}

func sqliteCell(value any, column sqlite.ColumnInfo) []byte {
	if t, ok := value.(time.Time); ok {
		value = sqliteTime(t, column)
	}
	data, err := plainjson.Marshal(value)
	if err != nil { // JSON has no infinity.
		return plainjson.Quote(fmt.Sprint(value))
	}
	return data
}

// sqliteTime spells a time as SQLite's own functions do.
func sqliteTime(t time.Time, column sqlite.ColumnInfo) string {
	const layout = time.DateTime + ".999999999"
	if _, offset := t.Zone(); offset != 0 {
		return t.Format(layout + "-07:00")
	}
	if strings.EqualFold(column.DeclType, "DATE") {
		return strings.TrimSuffix(t.Format(layout), " 00:00:00")
	}
	return t.Format(layout)
}

// sqliteRowSize returns the bytes of a row's texts and blobs.
func sqliteRowSize(cells []any) int {
	size := 0
	for _, cell := range cells {
		switch cell := cell.(type) {
		case string:
			size += len(cell)
		case []byte:
			size += len(cell)
		}
	}
	return size
}
