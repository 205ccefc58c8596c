package sqlquery

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
	"github.com/mcptools/mcp-tools/schema"
)

// A statement is a tool's SQL, with numbered parameters in place of named ones.
type statement struct {
	sql      string
	bindings []binding
	readOnly bool
	// returning says that the statement has a RETURNING clause.
	returning bool
	// verb is its first word after any WITH clause, in upper case.
	verb string
	// repeatable says that a second run does no harm.
	repeatable bool
	// singleValues are the parameters that stand where no array or object can be meant.
	singleValues []string
	comparisons  []comparison
	// names are the statement's words, among which are its tables.
	names []string
}

// changesRows reports whether the statement plainly inserts, updates or deletes.
func (s *statement) changesRows() bool {
	return slices.Contains([]string{"INSERT", "REPLACE", "UPDATE", "DELETE"}, s.verb)
}

// A binding is the source of one numbered parameter.
type binding struct {
	name string
	// jsonType is the one type besides null that the schema allows, or "".
	jsonType string
	// nullTest marks the operand of IS NULL. It is bound apart, because
	// PostgreSQL infers a parameter's type from its first use, and this has none.
	nullTest bool
	// list marks the whole list of an IN, which is bound as one array.
	list bool
	// cast says that the statement casts the parameter somewhere.
	cast bool
	// mayBeCollection says that the schema allows an array or an object.
	mayBeCollection bool
}

var statementPath = []string{"statement"}

func parseStatement(sql string, d *dialect, diags *backend.Diagnostics) *statement {
	all := d.statements(sql)
	if len(all) == 0 {
		diags.Addf(statementPath, "write a SQL statement")
		return &statement{}
	}
	tokens := all[0]
	if len(all) > 1 {
		diags.Addf(statementPath,
			"a tool runs one statement; remove what follows the semicolon, or make it a tool of its own")
	} else if controlsTransaction(tokens) {
		diags.Addf(statementPath, "each call is a transaction of its own; write the statement to run in it")
	}
	diagnoseSyntax(tokens, diags)
	return bind(sql, tokens, d, diags)
}

// diagnoseSyntax reports the other ways in which an author might try to pass an argument.
func diagnoseSyntax(tokens []token, diags *backend.Diagnostics) {
	var code strings.Builder
	for _, t := range tokens {
		switch t.kind {
		case unclosed:
			diags.Addf(statementPath, "a quote is never closed; close the one at %.20q", t.text)
		case foreignParameter:
			diags.Addf(statementPath, "%s binds nothing; write a colon and the parameter's name, such as :id", t.text)
		case quoted:
			for _, name := range placeholder.Parse(t.text).Names() {
				if _, declared := diags.Params.Property(name); declared {
					diags.Addf(statementPath, "{{%s}} is not filled in SQL; write :%[1]s outside the quotes, joined "+
						"to any text with ||", name)
				}
			}
		default:
			code.WriteString(t.text)
		}
	}
	for _, name := range placeholder.Parse(code.String()).Names() {
		diags.Addf(statementPath, "{{%s}} is not filled in SQL; write :%[1]s, which is bound", name)
	}
}

func bind(sql string, tokens []token, d *dialect, diags *backend.Diagnostics) *statement {
	s := &statement{verb: mainVerb(tokens)}
	var text strings.Builder
	copied := tokens[0].start
	for i, t := range tokens {
		s.returning = s.returning || t.is("RETURNING")
		if t.kind == word || t.kind == quoted {
			s.names = append(s.names, unquote(t))
		}
		if t.kind != parameter {
			continue
		}
		number := s.addParameter(tokens, i, d, diags)
		marker := d.marker + strconv.Itoa(number)
		first, last, replacement := i, i, marker
		if s.bindings[number-1].list {
			first, replacement = d.listTest(tokens, i, marker)
			last = i + 1
		}
		text.WriteString(sql[copied:tokens[first].start])
		if first > 0 && tokens[first-1].end() == tokens[first].start && (tokens[first-1].kind == word || first < i) {
			text.WriteByte(' ') // Or LIMIT:n would become the name LIMIT$1.
		}
		text.WriteString(replacement)
		copied = tokens[last].end()
	}
	s.sql = text.String() + sql[copied:tokens[len(tokens)-1].end()]
	return s
}

// addParameter checks and records the parameter at tokens[i], and returns its number.
func (s *statement) addParameter(tokens []token, i int, d *dialect, diags *backend.Diagnostics) int {
	name := tokens[i].text[1:]
	if !slices.ContainsFunc(s.bindings, func(other binding) bool { return other.name == name }) {
		diags.Parameter(statementPath, name, ":%s")
	}
	where, c := placeOf(tokens, i, d)
	diagnoseCollection(name, where, d, diags)
	if where == singleValue {
		s.singleValues = append(s.singleValues, name)
	}
	if c.column != "" {
		c.parameter = name
		s.comparisons = append(s.comparisons, c)
	}

	nullTest, list := isNullTest(tokens[i+1:]), where == wholeList
	index := slices.IndexFunc(s.bindings, func(other binding) bool {
		return other.name == name && other.nullTest == nullTest && other.list == list
	})
	if index < 0 {
		shape, _ := diags.Params.Property(name)
		index = len(s.bindings)
		s.bindings = append(s.bindings, binding{
			name: name, nullTest: nullTest, list: list,
			jsonType: soleType(shape), mayBeCollection: mayBeCollection(shape),
		})
	}
	if isCast(tokens, i) {
		s.bindings[index].cast = true
	}
	return index + 1
}

// listTest respells IN (:list), whose parameter is tokens[i], so that a list of any
// length is one bound value. It also returns the first token that this replaces.
func (d *dialect) listTest(tokens []token, i int, marker string) (first int, sql string) {
	in := i - 2
	switch {
	case !d.postgres:
		// With the plus, an item takes the affinity of the left side, as a literal would.
		return in, "IN (SELECT +value FROM json_each(" + marker + "))"
	case tokenAt(tokens, in-1).is("NOT"):
		return in - 1, "<> ALL(" + marker + ")"
	}
	return in, "= ANY(" + marker + ")"
}

func mainVerb(tokens []token) string {
	if !tokens[0].is("WITH") {
		return strings.ToUpper(tokens[0].text)
	}
	verbs := []string{"SELECT", "VALUES", "INSERT", "REPLACE", "UPDATE", "DELETE", "MERGE"}
	depth := 0
	for i, t := range tokens {
		switch {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case depth == 0 && t.isOneOf(verbs) && tokens[i-1].is(")"):
			return strings.ToUpper(t.text)
		}
	}
	return "WITH"
}

// soleType returns the one type besides null that shape allows, or "".
func soleType(shape schema.Shape) string {
	types := typesBesidesNull(shape)
	if slices.Contains(types, "number") {
		types = slices.DeleteFunc(types, func(name string) bool { return name == "integer" })
	}
	if len(types) != 1 {
		return ""
	}
	return types[0]
}
