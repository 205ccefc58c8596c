package sqlstore

import (
	"slices"
	"strconv"
	"strings"
)

// insert writes rows into a table, whose name is followed by its columns. onConflict may be empty.
func (t *transaction) insert(table string, rows [][]any, onConflict string) error {
	for chunk := range slices.Chunk(rows, t.db.rowsPerInsert) {
		var statement strings.Builder
		statement.WriteString("INSERT INTO " + table + " VALUES ")
		var args []any
		for i, row := range chunk {
			separator := "("
			if i > 0 {
				separator = ", ("
			}
			for _, value := range row {
				args = append(args, value)
				statement.WriteString(separator + "$" + strconv.Itoa(len(args)))
				separator = ", "
			}
			statement.WriteString(")")
		}
		if err := t.exec(statement.String()+" "+onConflict, args...); err != nil {
			return err
		}
	}
	return nil
}
