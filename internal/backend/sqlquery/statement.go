package sqlquery

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcptools/mcp-tools/internal/backend"
	"github.com/mcptools/mcp-tools/internal/placeholder"
)

// A statement is a tool's SQL, with numbered parameters in place of named ones.
type statement struct {
	sql      string
	bindings []binding
	readOnly bool
	// returning says that the statement has a RETURNING clause.
	returning bool
	// verb is its first word, in upper case.
	verb string
}

// A binding is the source of one numbered parameter.
type binding struct {
	name string
	// jsonType is the one type besides null that the schema allows, or "".
	jsonType string
	// nullTest marks the operand of IS NULL. It is bound apart, because
	// PostgreSQL infers a parameter's type from its first use, and this has none.
	nullTest bool
}

var statementPath = []string{"statement"}

func parseStatement(sql string, d *dialect, review *backend.Review) *statement {
	all := d.statements(sql)
	if len(all) == 0 {
		review.Addf(statementPath, "write a SQL statement")
		return &statement{}
	}
	tokens := all[0]
	if len(all) > 1 {
		review.Addf(statementPath, "a tool runs one statement; remove what follows the semicolon, or make it a tool of its own")
	} else if controlsTransaction(tokens) {
		review.Addf(statementPath, "each call is a transaction of its own; write the statement to run in it")
	}
	reviewSyntax(tokens, review)
	return bind(sql, tokens, d, review)
}

// reviewSyntax reports the other ways in which an author might try to pass an argument.
func reviewSyntax(tokens []token, review *backend.Review) {
	var code strings.Builder
	for _, t := range tokens {
		switch t.kind {
		case unclosed:
			review.Addf(statementPath, "a quote is never closed; close the one at %.20q", t.text)
		case foreignParameter:
			review.Addf(statementPath, "%s binds nothing; write a colon and the parameter's name, such as :id", t.text)
		case quoted:
			for _, name := range placeholder.Parse(t.text).Names() {
				if _, declared := review.Params.Property(name); declared {
					review.Addf(statementPath, "{{%s}} is not filled in SQL; write :%[1]s outside the quotes, joined to any text with ||", name)
				}
			}
		default:
			code.WriteString(t.text)
		}
	}
	for _, name := range placeholder.Parse(code.String()).Names() {
		review.Addf(statementPath, "{{%s}} is not filled in SQL; write :%[1]s, which is bound", name)
	}
}

func bind(sql string, tokens []token, d *dialect, review *backend.Review) *statement {
	s := &statement{verb: strings.ToUpper(tokens[0].text)}
	var text strings.Builder
	copied := tokens[0].start
	for i, t := range tokens {
		s.returning = s.returning || t.is("RETURNING")
		if t.kind != parameter {
			continue
		}
		b := binding{name: t.text[1:], nullTest: isNullTest(tokens[i+1:])}
		if !slices.ContainsFunc(s.bindings, func(other binding) bool { return other.name == b.name }) {
			review.Parameter(statementPath, b.name, ":%s")
		}
		if shape, declared := review.Params.Property(b.name); declared {
			b.jsonType = soleType(shape.Types())
		}
		if !slices.Contains(s.bindings, b) {
			s.bindings = append(s.bindings, b)
		}
		text.WriteString(sql[copied:t.start])
		if i > 0 && tokens[i-1].kind == word && tokens[i-1].end() == t.start {
			text.WriteByte(' ') // Or LIMIT:n would become the name LIMIT$1.
		}
		text.WriteString(d.marker + strconv.Itoa(slices.Index(s.bindings, b)+1))
		copied = t.end()
	}
	s.sql = text.String() + sql[copied:tokens[len(tokens)-1].end()]
	return s
}

func isNullTest(following []token) bool {
	return startsWith(following, "IS", "NULL") || startsWith(following, "IS", "NOT", "NULL")
}

func startsWith(tokens []token, keywords ...string) bool {
	return len(tokens) >= len(keywords) && slices.EqualFunc(tokens[:len(keywords)], keywords, token.is)
}

func soleType(types []string) string {
	types = slices.DeleteFunc(slices.Clone(types), func(name string) bool {
		return name == "null" || name == "integer" && slices.Contains(types, "number")
	})
	if len(types) != 1 {
		return ""
	}
	return types[0]
}

// controlsTransaction reports whether a statement begins or commits a
// transaction. The BEGIN of a trigger's body is never first in a statement.
func controlsTransaction(tokens []token) bool {
	return startsWith(tokens, "BEGIN") || startsWith(tokens, "START", "TRANSACTION") || startsWith(tokens, "COMMIT")
}

// withoutTransactions drops the BEGIN and COMMIT that a dump has around it,
// because an init script runs inside a transaction already.
func withoutTransactions(script string, d *dialect) string {
	script = strings.TrimPrefix(script, "\uFEFF")
	var kept strings.Builder
	copied := 0
	for _, tokens := range d.statements(script) {
		if controlsTransaction(tokens) {
			kept.WriteString(script[copied:tokens[0].start])
			copied = tokens[len(tokens)-1].end()
		}
	}
	return kept.String() + script[copied:]
}
