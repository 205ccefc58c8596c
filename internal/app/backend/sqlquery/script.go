package sqlquery

import "strings"

// controlsTransaction reports whether a statement begins or commits a transaction.
func controlsTransaction(tokens []token) bool {
	return tokens[0].isOneOf([]string{"BEGIN", "COMMIT", "END"}) || startsWith(tokens, "START", "TRANSACTION")
}

// opensBody reports whether tokens begin a trigger or a function whose body has
// semicolons of its own, and goes on until an END that follows one.
func (d *dialect) opensBody(tokens []token) bool {
	if !d.postgres {
		return tokens[0].is("CREATE") && (tokenAt(tokens, 1).is("TRIGGER") || tokenAt(tokens, 2).is("TRIGGER"))
	}
	for i := range tokens {
		if startsWith(tokens[i:], "BEGIN", "ATOMIC") {
			return !tokenAt(tokens, i+2).is("END")
		}
	}
	return false
}

// withoutTransactions drops the BEGIN and COMMIT that a dump has around it,
// because an init script runs inside a transaction already.
func withoutTransactions(script string, d *dialect) string {
	var kept strings.Builder
	copied := 0
	inBody := false
	for _, tokens := range d.statements(script) {
		switch {
		case inBody:
			inBody = !tokens[0].is("END")
		case controlsTransaction(tokens):
			kept.WriteString(script[copied:tokens[0].start])
			copied = tokens[len(tokens)-1].end()
		default:
			inBody = d.opensBody(tokens)
		}
	}
	return kept.String() + script[copied:]
}
