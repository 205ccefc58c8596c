package sqlquery

import (
	"slices"
	"strings"
)

// A place is what the SQL around a parameter expects of it.
type place int

const (
	// anyValue is a place about which the text alone says nothing.
	anyValue place = iota
	// wholeList is the whole of the list of IN, as in id IN (:ids).
	wholeList
	// singleValue takes a number, a text or the like, and never an array or an object.
	singleValue
	// compared is one side of =, <>, IS or their like.
	compared
	// comparedAsJSON is such a side inside SQLite's json(), which says that the whole value is meant.
	comparedAsJSON
	// listedAsJSON is an item of the list of IN, inside json().
	listedAsJSON
)

var (
	// numberOperators mean nothing for JSON text, which is all that SQLite makes of an array or an object.
	numberOperators = []string{"<", "<=", ">", ">=", "+", "-", "*", "/", "%"}
	// singleValueKeywords are followed by a single value in both databases.
	singleValueKeywords = []string{"IN", "LIMIT", "OFFSET", "LIKE", "ILIKE", "GLOB"}
	// readingOperators take a part of the operand before them, or give it a type.
	readingOperators = []string{"::", "[", "->", "->>", "#>", "#>>"}
	// passingFunctions return one of their arguments as it is.
	passingFunctions = []string{"coalesce", "ifnull", "nullif", "iif"}
	// groupingKeywords come before a parenthesis that is no function's.
	groupingKeywords = strings.Fields(`SELECT VALUES WHERE ON HAVING AND OR NOT IS FROM CASE WHEN THEN ELSE`)
	// clauseKeywords begin a part of a subquery that is not its result.
	clauseKeywords = strings.Fields(`FROM WHERE HAVING BY LIMIT WITH [`)
)

// placeOf returns the place of the parameter at tokens[i], and what it is compared with, if anything.
func placeOf(tokens []token, i int, d *dialect) (place, comparison) {
	before, after := tokenAt(tokens, i-1), tokenAt(tokens, i+1)
	switch {
	case tokenAt(tokens, i-2).is("IN") && before.is("(") && after.is(")"):
		return wholeList, comparison{}
	case after.isOneOf(readingOperators):
		return anyValue, comparison{}
	case after.is("||"):
	case before.isOneOf(singleValueKeywords), isListItem(tokens, i):
		return singleValue, comparison{}
	case !d.postgres && (before.isOneOf(numberOperators) || after.isOneOf(numberOperators)):
		return singleValue, comparison{}
	}
	return followOutwards(tokens, i, d)
}

// followOutwards follows the parameter at tokens[i] out of the parentheses, functions and
// subqueries that hand its value on, until it is compared, is listed for IN, or is read.
func followOutwards(tokens []token, i int, d *dialect) (place, comparison) {
	first, last := i, i
	// reworked says that a function or || has made another text of the value.
	reworked, asJSON := false, false
	for {
		if tokenAt(tokens, last+1).isOneOf(readingOperators) || isNullTest(tokens[last+1:]) {
			return anyValue, comparison{}
		}
		reworked = reworked || tokenAt(tokens, first-1).is("||") || tokenAt(tokens, last+1).is("||")
		c, isCompared := comparisonAround(tokens, first, last)
		switch {
		case isCompared && (reworked || c.column == ""):
			return anyValue, comparison{}
		case isCompared && asJSON:
			c.excludes = false
			return comparedAsJSON, c
		case isCompared:
			return compared, c
		}

		open := enclosingParenthesis(tokens, first)
		if open < 0 {
			return anyValue, comparison{}
		}
		first, last = open-1, closingParenthesis(tokens, open)
		switch function := tokenAt(tokens, open-1); {
		case function.is("IN"):
			return placeInList(tokens, open-1, d, asJSON)
		case function.kind != word || function.isOneOf(groupingKeywords):
			if isRow(tokens[open+1 : max(open+1, last)]) {
				return anyValue, comparison{}
			}
			first = open
		case function.isOneOf(passingFunctions):
		case d.postgres: // Any other of its functions may take an array.
			return anyValue, comparison{}
		case function.is("json") || function.is("jsonb"):
			asJSON = true
		case isJSONFunction(function) || function.isOneOf([]string{"length", "instr", "EXISTS"}):
			return anyValue, comparison{}
		default:
			reworked = true
		}
	}
}

// placeInList returns the place of a value that becomes one item of the list of the IN at tokens[in].
func placeInList(tokens []token, in int, d *dialect, asJSON bool) (place, comparison) {
	c := comparison{column: columnEndingAt(tokens, in-1)}
	if tokenAt(tokens, in-1).is("NOT") {
		c = comparison{column: columnEndingAt(tokens, in-2), excludes: true}
	}
	list := tokens[in+2 : max(in+2, closingParenthesis(tokens, in+1))]
	switch {
	case startsWith(list, "SELECT") && isRow(list):
		return anyValue, comparison{}
	case asJSON:
		return listedAsJSON, c
	case d.postgres: // The column may be an array.
		return compared, c
	}
	return singleValue, comparison{}
}

func isJSONFunction(t token) bool { return strings.HasPrefix(strings.ToLower(t.text), "json") }

// enclosingParenthesis returns the position of the ( around tokens[i]. It returns -1 if there is
// none, or if tokens[i] is in a subquery and no part of its result.
func enclosingParenthesis(tokens []token, i int) int {
	depth, isResult := 0, false
	for at := i - 1; at >= 0; at-- {
		switch t := tokens[at]; {
		case t.is(")"):
			depth++
		case t.is("(") && depth == 0:
			return at
		case t.is("("):
			depth--
		case depth > 0 || isResult:
		case t.is("SELECT") || t.is("VALUES"):
			isResult = true
		case t.isOneOf(clauseKeywords):
			return -1
		}
	}
	return -1
}

// closingParenthesis returns the position of the ) that closes tokens[open], or else of the last token.
func closingParenthesis(tokens []token, open int) int {
	depth := 0
	for at := open; at < len(tokens); at++ {
		switch t := tokens[at]; {
		case t.is("("):
			depth++
		case t.is(")") && depth == 1:
			return at
		case t.is(")"):
			depth--
		}
	}
	return len(tokens) - 1
}

// isRow reports whether tokens are several values with commas between them.
func isRow(tokens []token) bool {
	for at := 0; at < len(tokens); at++ {
		if tokens[at].is("(") {
			at = closingParenthesis(tokens, at)
		} else if tokens[at].is(",") {
			return true
		}
	}
	return false
}

// tokenAt returns an empty token for a position outside the statement.
func tokenAt(tokens []token, i int) token {
	if i < 0 || i >= len(tokens) {
		return token{}
	}
	return tokens[i]
}

// isListItem reports whether tokens[i] is one item of the list of IN, as in id IN (0, :id).
func isListItem(tokens []token, i int) bool {
	if !tokenAt(tokens, i-1).isOneOf([]string{"(", ","}) || !tokenAt(tokens, i+1).isOneOf([]string{")", ","}) {
		return false
	}
	depth := 0
	for at := i - 1; at >= 0; at-- {
		switch t := tokens[at]; {
		case t.is(")") || t.is("]"):
			depth++
		case depth > 0 && (t.is("(") || t.is("[")):
			depth--
		case depth == 0 && (t.is("[") || t.is("SELECT")):
			return false
		case t.is("(") && !tokenAt(tokens, at-1).is("("):
			return tokenAt(tokens, at-1).is("IN")
		}
	}
	return false
}

// isCast reports whether the parameter at tokens[i] is given a type in so many words.
func isCast(tokens []token, i int) bool {
	return tokenAt(tokens, i+1).is("::") || tokenAt(tokens, i-2).is("CAST") && tokenAt(tokens, i+1).is("AS")
}

func isNullTest(following []token) bool {
	return startsWith(following, "IS", "NULL") || startsWith(following, "IS", "NOT", "NULL")
}

func startsWith(tokens []token, keywords ...string) bool {
	return len(tokens) >= len(keywords) && slices.EqualFunc(tokens[:len(keywords)], keywords, token.is)
}

// unquote returns the name that t spells.
func unquote(t token) string { return strings.Trim(t.text, "\"`[]") }
