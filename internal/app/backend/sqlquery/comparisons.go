package sqlquery

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/registry"
)

// A comparison is a parameter on one side of =, <>, IS or their like, and the name on the other.
type comparison struct {
	parameter, column string
	// excludes says that the test picks the rows that differ, as <> and NOT IN do.
	excludes bool
}

// comparisonOperators has each operator before any that is a part of it.
var comparisonOperators = []struct {
	words    []string
	excludes bool
}{
	{[]string{"IS", "NOT", "DISTINCT", "FROM"}, false},
	{[]string{"IS", "DISTINCT", "FROM"}, true},
	{[]string{"IS", "NOT"}, true},
	{[]string{"IS"}, false},
	{[]string{"<>"}, true},
	{[]string{"!="}, true},
	{[]string{"=="}, false},
	{[]string{"="}, false},
}

// comparisonAround returns the comparison of which tokens[first] to tokens[last] are one side.
func comparisonAround(tokens []token, first, last int) (comparison, bool) {
	for _, operator := range comparisonOperators {
		start := first - len(operator.words)
		if start >= 0 && startsWith(tokens[start:], operator.words...) && !isAssigned(tokens, first) {
			return comparison{column: columnEndingAt(tokens, start-1), excludes: operator.excludes}, true
		}
		if startsWith(tokens[last+1:], operator.words...) {
			column := columnStartingAt(tokens, last+1+len(operator.words))
			return comparison{column: column, excludes: operator.excludes}, true
		}
	}
	return comparison{}, false
}

// isAssigned reports whether tokens[i] begins the new value in SET column = value.
func isAssigned(tokens []token, i int) bool {
	return tokenAt(tokens, i-1).is("=") && tokenAt(tokens, i-3).isOneOf([]string{"SET", ","})
}

// columnEndingAt returns the name in an operand such as t.name, (name) or lower(name).
func columnEndingAt(tokens []token, i int) string {
	isWrapped := tokenAt(tokens, i).is(")") && tokenAt(tokens, i-2).is("(")
	if isWrapped && !isJSONFunction(tokenAt(tokens, i-3)) {
		i--
	}
	return otherSide(tokenAt(tokens, i))
}

// columnStartingAt returns the name in an operand such as t.name.
func columnStartingAt(tokens []token, i int) string {
	for tokenAt(tokens, i+1).is(".") {
		i += 2
	}
	return otherSide(tokenAt(tokens, i))
}

// otherSide returns "" for what it is sound to set a whole array against, as in :ids = '[]' or :ids IS JSON.
func otherSide(t token) string {
	if strings.HasPrefix(t.text, "'[") || strings.HasPrefix(t.text, "'{") || t.is("NULL") || t.is("JSON") {
		return ""
	}
	return unquote(t)
}

// holdsCollections is a query that gives true if a column has the JSON text of an array or an
// object in any row, false if it has only other values, and NULL if it is empty. It suits both databases.
const holdsCollections = `SELECT CASE
	WHEN EXISTS (SELECT 1 FROM %[1]s WHERE %[2]s LIKE '[%%]' OR %[2]s LIKE '{%%}') THEN true
	WHEN EXISTS (SELECT 1 FROM %[1]s WHERE %[2]s NOT IN ('', 'null')) THEN false END`

// checkExclusion refuses a test such as name <> :ids, which would pick every row. A column of
// text may be one of JSON, and only its rows can tell. tables are those that have the column, quoted.
func checkExclusion(c comparison, tables []string, ask func(query string) (*bool, error)) error {
	// Without the quotes, a name such as "order" is a keyword.
	text := fmt.Sprintf("trim(CAST(%s AS TEXT), ' \t\r\n')", quoteName(c.column))
	holdsPlainText := false
	for _, table := range slices.Compact(slices.Sorted(slices.Values(tables))) {
		found, err := ask(fmt.Sprintf(holdsCollections, table, text))
		if err != nil || (found != nil && *found) {
			return err
		}
		holdsPlainText = holdsPlainText || found != nil
	}
	if !holdsPlainText {
		return nil
	}
	return registry.Errorf(":%s is an array or an object, but the column %s holds plain text, so every row would "+
		"differ; only NOT IN (:%[1]s) compares with the items of a list", c.parameter, c.column)
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
