package manifest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/suggest"
)

// A Variable is an environment variable that a manifest refers to.
type Variable struct {
	Name string
	// Optional says that every reference has a default.
	Optional bool
}

// Variables lists the variables that [Mode.WithoutTokens] needs, in order of first
// use. They need not be set.
func Variables(path string, syntax Syntax) ([]Variable, error) {
	p := parse(path, syntax, Parser{unsetIsFine: true, withoutTokens: true})
	return p.variables, p.m.Err()
}

// reference matches an escaped $${, a variable, or the ${ of a malformed one.
var reference = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_]\w*)(:-[^{}]*)?\}|\$\{`)

// A piece is a part of a setting: literal text, or a variable's value.
type piece struct {
	text string
	// variable is empty for text that stands in the manifest, a default included.
	variable string
}

// A urlJoiner joins the pieces of a URL, so that each variable fits its place: as
// a base it may end in a slash, and as a query's value it stays one value.
type urlJoiner struct{ inQuery bool }

// queryEscaper leaves % alone, as a value may be escaped already.
var queryEscaper = strings.NewReplacer("+", "%2B", "&", "%26", "#", "%23", ";", "%3B")

func (u *urlJoiner) join(pieces []piece) (text string) {
	for i, piece := range pieces {
		switch {
		case piece.variable == "":
		case u.inQuery && strings.HasSuffix(text, "="):
			piece.text = queryEscaper.Replace(piece.text)
		case strings.HasPrefix(pieces[i+1].text, "/"): // The last piece is never a variable.
			piece.text = strings.TrimSuffix(piece.text, "/")
		}
		text += piece.text
		u.inQuery = u.inQuery || strings.Contains(piece.text, "?")
	}
	return text
}

// expand replaces the variables in text, which stands at n. It makes one pass,
// so nothing in a value is expanded again.
func (p *Parser) expand(n *Node, text string) (pieces []piece) {
	done := 0
	for _, m := range reference.FindAllStringSubmatchIndex(text, -1) {
		pieces = append(pieces, piece{text: text[done:m[0]]})
		done = m[1]
		switch {
		case text[m[0]:m[1]] == "$${":
			pieces = append(pieces, piece{text: "${"})
		case m[2] < 0:
			p.Errorf(n, "write a variable as ${NAME} or ${NAME:-default}, and a literal ${ as $${")
		case m[4] < 0:
			pieces = append(pieces, p.required(n, text[m[2]:m[3]]))
		default:
			pieces = append(pieces, p.optional(text[m[2]:m[3]], text[m[4]+len(":-"):m[5]]))
		}
	}
	return append(pieces, piece{text: text[done:]})
}

// lookup reads a variable, less the line ending that a one-line value keeps when
// it comes from a file, or from a .env that was saved on Windows.
func lookup(name string) (value string, set bool) {
	value, set = os.LookupEnv(name)
	if line := strings.TrimRight(value, "\r\n"); !strings.Contains(line, "\n") {
		return line, set
	}
	return value, set
}

var unbraced = regexp.MustCompile(`\$([A-Z][A-Z0-9_]+)`)

// warnOfUnbraced finds $NAME written for ${NAME}. Unless NAME is set, it may be
// part of a password, and is not mentioned.
func (p *Parser) warnOfUnbraced(n *Node) {
	for _, m := range unbraced.FindAllStringSubmatch(n.text, -1) {
		if _, set := os.LookupEnv(m[1]); set {
			p.Warnf(n, "$%s stays as it is; for the variable, write ${%[1]s}", m[1])
		}
	}
}

func (p *Parser) optional(name, fallback string) piece {
	p.use(name, true)
	if value, _ := lookup(name); value != "" {
		return piece{value, name}
	}
	return piece{text: fallback}
}

func (p *Parser) required(n *Node, name string) piece {
	p.use(name, false)
	value, set := lookup(name)
	if set {
		return piece{value, name}
	}
	n.faulty = true
	if !p.unsetIsFine {
		p.at(n.line, "the variable %s is not set; %s%sexport it, or give it a default with ${%[1]s:-value}", name,
			nearVariable(name), p.envFileAdvice())
	}
	return piece{}
}

// EnvFile is where `init --from` puts the secrets of the manifest at path. Nothing here reads that file.
func EnvFile(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) + ".env" }

func (p *Parser) envFileAdvice() string {
	file := EnvFile(p.m.Path)
	if _, err := os.Stat(file); err != nil {
		return ""
	}
	return "load " + filepath.Base(file) + " into your shell with the `.` command, "
}

func nearVariable(name string) string {
	var names []string
	for _, entry := range os.Environ() {
		set, _, _ := strings.Cut(entry, "=")
		names = append(names, set)
	}
	if near := suggest.Nearest(name, names); near != "" {
		return "did you mean " + near + "? If not, "
	}
	return ""
}

func (p *Parser) use(name string, optional bool) {
	i := slices.IndexFunc(p.variables, func(v Variable) bool { return v.Name == name })
	if i < 0 {
		p.variables = append(p.variables, Variable{Name: name, Optional: optional})
		return
	}
	p.variables[i].Optional = p.variables[i].Optional && optional
}

// literal reads text in which variables do not expand, and warns of one that
// seems meant to.
func (p *Parser) literal(n *Node) string {
	text := p.Text(n)
	if m := reference.FindStringSubmatch(text); m != nil && m[1] != "" {
		p.Warnf(n, "${%s} stays as it is here; variables expand only in URLs, headers, query, env and tokens", m[1])
	}
	return text
}

// argv reads a command line.
func (p *Parser) argv(n *Node) []string {
	if n.kind != list || len(n.items) == 0 {
		p.Errorf(n, "a command is a list of the program and its arguments, as in [git, status]; no shell splits it")
		return nil
	}
	p.Word(n.items[0])
	// A script for `sh -c` has variables of its own.
	if slices.ContainsFunc(n.items, func(arg *Node) bool { return arg.text == "-c" }) {
		return Each(p, "a command", p.Text)(n)
	}
	return Each(p, "a command", p.literal)(n)
}
