package sqlquery

import (
	"regexp"
	"slices"
	"strings"
)

// A dialect is what must be known of a database's SQL to find the parameters in it.
type dialect struct {
	// marker precedes the number of a bound parameter.
	marker string
	// quoted matches a string or a quoted name at the start of the text.
	quoted *regexp.Regexp
	// foreign matches the database's own kinds of parameter.
	foreign *regexp.Regexp
	// postgres turns on nested comments, dollar quoting and array slices.
	postgres bool
}

var (
	sqliteDialect = &dialect{
		marker:  "?",
		quoted:  regexp.MustCompile("^(?:'[^']*'|\"[^\"]*\"|`[^`]*`|\\[[^]]*])"),
		foreign: regexp.MustCompile(`^(?:\?\d*|[@$]\w+|:\d+)`),
	}
	postgresDialect = &dialect{
		marker:   "$",
		quoted:   regexp.MustCompile(`^(?s:'[^']*'|"[^"]*"|[eE]'(?:[^'\\]|\\.|'')*')`),
		foreign:  regexp.MustCompile(`^\$\d+`),
		postgres: true,
	}

	blankPattern     = regexp.MustCompile(`^(?:\s+|--[^\n]*)`)
	wordPattern      = regexp.MustCompile(`^[\pL\pN_][\pL\pN_$]*`)
	parameterPattern = regexp.MustCompile(`^:(?:call\.)?[\pL_][\pL\pN_]*`)
	dollarPattern    = regexp.MustCompile(`^\$(?:[\pL_][\pL\pN_]*)?\$`)
	// operatorPattern has the operators of several characters that decide a parameter's place.
	operatorPattern = regexp.MustCompile(`^(?:::|[-#]>>?|<>|[<>=!]=|\|\|)`)
)

type tokenKind int

const (
	symbol tokenKind = iota
	word
	quoted
	parameter
	foreignParameter
	unclosed
)

// A token is a piece of SQL other than white space or a comment.
type token struct {
	kind  tokenKind
	text  string
	start int
}

func (t token) end() int { return t.start + len(t.text) }

// is reports whether t is the given keyword or symbol.
func (t token) is(text string) bool { return strings.EqualFold(t.text, text) }

func (t token) isOneOf(texts []string) bool { return slices.ContainsFunc(texts, t.is) }

// statements splits sql at its semicolons, and leaves out those that are empty.
func (d *dialect) statements(sql string) (all [][]token) {
	var current []token
	brackets := 0
	for at := 0; at < len(sql); {
		if n := d.blank(sql[at:]); n > 0 {
			at += n
			continue
		}
		t := d.next(sql[at:])
		t.start = at
		switch {
		case t.is("["):
			brackets++
		case t.is("]"):
			brackets--
		case t.kind == parameter && brackets > 0 && endsOperand(current, at):
			t.kind = symbol // The colon of a slice, as in list[1:n].
		}
		at = t.end()
		if !t.is(";") {
			current = append(current, t)
		} else if current != nil {
			all, current = append(all, current), nil
		}
	}
	if current != nil {
		all = append(all, current)
	}
	return all
}

// endsOperand reports whether the last of tokens is a value that ends at offset.
func endsOperand(tokens []token, offset int) bool {
	if len(tokens) == 0 {
		return false
	}
	last := tokens[len(tokens)-1]
	return last.end() == offset && (last.kind != symbol || last.is(")"))
}

// blank returns the length of the white space or comment at the start of sql.
func (d *dialect) blank(sql string) int {
	if !strings.HasPrefix(sql, "/*") {
		return len(blankPattern.FindString(sql))
	}
	depth := 1
	for i := 2; i+1 < len(sql); i++ {
		switch pair := sql[i : i+2]; {
		case pair == "/*" && d.postgres:
			depth, i = depth+1, i+1
		case pair == "*/":
			depth, i = depth-1, i+1
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(sql)
}

// next returns the token at the start of sql.
func (d *dialect) next(sql string) token {
	if tag := dollarPattern.FindString(sql); tag != "" && d.postgres {
		if n := strings.Index(sql[len(tag):], tag); n >= 0 {
			return token{kind: quoted, text: sql[:n+2*len(tag)]}
		}
		return token{kind: unclosed, text: sql}
	}
	for _, rule := range []struct {
		pattern *regexp.Regexp
		kind    tokenKind
	}{{d.quoted, quoted}, {wordPattern, word}, {parameterPattern, parameter}, {d.foreign, foreignParameter}} {
		if text := rule.pattern.FindString(sql); text != "" {
			return token{kind: rule.kind, text: text}
		}
	}
	if sql[0] == '\'' || sql[0] == '"' {
		return token{kind: unclosed, text: sql}
	}
	if operator := operatorPattern.FindString(sql); operator != "" {
		return token{text: operator}
	}
	return token{text: sql[:1]}
}
