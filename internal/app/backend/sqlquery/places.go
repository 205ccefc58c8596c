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
	// compared is one side of = or <>.
	compared
)

var (
	equalityOperators = []string{"=", "==", "<>", "!="}
	// numberOperators mean nothing for JSON text, which is all that SQLite makes of an array or an object.
	numberOperators = []string{"<", "<=", ">", ">=", "+", "-", "*", "/", "%"}
	// singleValueKeywords are followed by a single value in both databases.
	singleValueKeywords = []string{"IN", "LIMIT", "OFFSET", "LIKE", "ILIKE", "GLOB"}
	// derivingOperators make another value of the operand before them, ahead of any comparison.
	derivingOperators = []string{"::", "[", "->", "->>", "#>", "#>>", "||"}
)

// placeOf returns the place of the parameter at tokens[i]. For one that is
// compared, it also returns the name on the other side.
func placeOf(tokens []token, i int, d *dialect) (place, string) {
	before, after := tokenAt(tokens, i-1), tokenAt(tokens, i+1)
	switch {
	case tokenAt(tokens, i-2).is("IN") && before.is("(") && after.is(")"):
		return wholeList, ""
	case after.isOneOf(derivingOperators):
		return anyValue, ""
	case before.isOneOf(singleValueKeywords), isListItem(tokens, i):
		return singleValue, ""
	case !d.postgres && (before.isOneOf(numberOperators) || after.isOneOf(numberOperators)):
		return singleValue, ""
	case before.isOneOf(equalityOperators) && !isAssigned(tokens, i):
		return compared, unquote(tokenAt(tokens, i-2))
	case after.isOneOf(equalityOperators):
		column := i + 2
		for tokenAt(tokens, column+1).is(".") {
			column += 2
		}
		return compared, unquote(tokenAt(tokens, column))
	}
	return anyValue, ""
}

// tokenAt returns an empty token for a position outside the statement.
func tokenAt(tokens []token, i int) token {
	if i < 0 || i >= len(tokens) {
		return token{}
	}
	return tokens[i]
}

// isAssigned reports whether tokens[i] is the new value in SET column = :value.
func isAssigned(tokens []token, i int) bool {
	return tokenAt(tokens, i-3).isOneOf([]string{"SET", ","})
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
