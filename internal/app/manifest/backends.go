package manifest

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/internal/app/backend/placeholder"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// The Destination of each declaration below says where its calls land. It holds
// no secret, and is the same in every process that resolves it the same way.

// A Command is a program to run.
type Command struct {
	Argv        []string
	Dir         string
	Env         map[string]string
	Destination string
	Node        *Node
}

// HTTP is a request to send.
type HTTP struct {
	Method         string
	URL            placeholder.Template
	Headers, Query map[string]placeholder.Template
	Body           json.RawMessage
	Destination    string
	Node           *Node
}

// SQL is a statement to run.
type SQL struct {
	Database, Statement string
	MaxRows             int
	Node                *Node
}

// A Database is one entry of `databases`.
type Database struct {
	Name, URL string
	// Init is the SQL in the file that `init` names.
	Init        string
	Destination string
	Node        *Node
}

// A Server is another MCP server, reached by Command or at URL.
type Server struct {
	Name    string
	Command *Command
	URL     string
	Headers map[string]string
	Prefix  string
	// Include are patterns of the server's own names. None means all.
	Include     []string
	Timeout     time.Duration
	Targets     []string
	Destination string
	Node        *Node
}

// destination spells its parts unambiguously, and mappings in the order of their keys.
func destination(parts ...any) string {
	text, _ := plainjson.Marshal(parts) // Strings, and lists and maps of them, always marshal.
	return string(text)
}

func (p *parser) command(n *Node) *Command {
	c := &Command{Dir: p.m.Dir(), Node: n}
	var env map[string]string
	if n.kind == mapping {
		p.object(n, "`command`", keys{
			"argv": into(&c.Argv, p.argv),
			"dir":  into(&c.Dir, p.path),
			"env":  func(n *Node) { c.Env, env = p.settings(n, "`env`", inEnv) },
		}, "argv")
	} else {
		c.Argv = p.argv(n)
	}
	c.Destination = destination("command", c.Argv, c.Dir, env)
	return c
}

// settings reads a mapping of connection settings.
func (p *parser) settings(n *Node, what string, where place) (values, identities map[string]string) {
	values, identities = map[string]string{}, map[string]string{}
	names, items := p.entries(n, what)
	for i, name := range names {
		s := p.setting(items[i], placeOf(name.text, where))
		values[name.text], identities[name.text] = s.value, s.identity
	}
	return values, identities
}

// template finds the placeholders before it expands the variables, so that a
// variable's value is never taken for one.
func (p *parser) template(n *Node) placeholder.Template {
	return placeholder.Parse(n.text).MapLiterals(func(literal string) string {
		var text strings.Builder
		for _, piece := range p.expand(n, literal) {
			text.WriteString(piece.text)
		}
		return text.String()
	})
}

// address is [parser.template] for a URL.
func (p *parser) address(n *Node) placeholder.Template {
	var url urlJoiner
	return placeholder.Parse(n.text).MapLiterals(func(literal string) string { return url.join(p.expand(n, literal)) })
}

func (p *parser) templates(n *Node, what string) (templates map[string]placeholder.Template, identities map[string]string) {
	_, identities = p.settings(n, what, inRequest)
	templates = map[string]placeholder.Template{}
	for i, name := range n.keys {
		templates[name.text] = p.template(n.items[i])
	}
	return templates, identities
}

func (p *parser) http(n *Node) *HTTP {
	h := &HTTP{Node: n}
	var address string
	var headers, query map[string]string
	p.object(n, "`http`", keys{
		"method":  func(n *Node) { h.Method = strings.ToUpper(p.word(n)) },
		"url":     func(n *Node) { address, h.URL = p.setting(n, inURL).identity, p.address(n) },
		"headers": func(n *Node) { h.Headers, headers = p.templates(n, "`headers`") },
		"query":   func(n *Node) { h.Query, query = p.templates(n, "`query`") },
		"body":    into(&h.Body, p.body),
	}, "url")
	h.Destination = destination("http", h.Method, address, query, headers, string(h.Body))
	return h
}

func (p *parser) body(n *Node) json.RawMessage {
	if n.kind == null {
		return nil
	}
	var warn func(*Node)
	warn = func(n *Node) {
		if n.kind == scalar {
			p.literal(n)
		}
		for _, item := range n.items {
			warn(item)
		}
	}
	warn(n)
	return p.json(n)
}

func (p *parser) sql(n *Node) *SQL {
	s := &SQL{Node: n}
	p.object(n, "`sql`", keys{
		"database":  into(&s.Database, p.word),
		"statement": into(&s.Statement, p.word),
		"max_rows":  into(&s.MaxRows, p.atLeast(1)),
	}, "database", "statement")
	return s
}

func (p *parser) databases(n *Node) (databases []Database) {
	names, items := p.entries(n, "`databases`")
	for i, name := range names {
		d := Database{Name: name.text, Node: items[i]}
		var address setting
		p.object(items[i], "a database", keys{
			"url":  func(n *Node) { address = p.setting(n, inURL) },
			"init": into(&d.Init, p.textFile),
		}, "url")
		d.URL, d.Destination = address.value, destination("sql", address.identity)
		if strings.HasPrefix(d.URL, "sqlite:") {
			d.Destination = destination("sql", address.identity, p.m.Dir())
		}
		databases = append(databases, d)
	}
	return databases
}

// textFile returns the text of the file that n names.
func (p *parser) textFile(n *Node) string {
	path := p.path(n)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		p.errorf(n, "%s is not a file", path)
		return ""
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = toUTF8(data)
	}
	if errors.Is(err, fs.ErrNotExist) {
		p.errorf(n, "there is no file %s; `init` names a file of SQL, from the manifest's folder", path)
	} else if err != nil {
		p.errorf(n, "%v", err)
	}
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		// UTF-16 without a byte order mark may pass for UTF-8, but for its NULs.
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			p.errorf(n, "line %d of %s is not UTF-8 text; save the file as UTF-8", number, path)
			return ""
		}
	}
	return string(data)
}

func (p *parser) servers(n *Node) []Server {
	names := roster{}
	return each(p, "`servers`", func(n *Node) Server { return p.server(n, names) })(n)
}

func (p *parser) server(n *Node, names roster) Server {
	s := Server{Node: n}
	var dir, env, headers, address *Node
	transport := p.oneOf("a server has one transport")
	p.object(n, "a server", keys{
		"name":    func(n *Node) { s.Name = names.enter(p, n, "the server") },
		"command": transport("command", into(&s.Command, p.command)),
		"dir":     keep(&dir),
		"env":     keep(&env),
		"url":     transport("url", keep(&address)),
		"headers": keep(&headers),
		"prefix":  into(&s.Prefix, p.prefix),
		"include": into(&s.Include, p.selection),
		"timeout": into(&s.Timeout, p.duration),
		"targets": into(&s.Targets, p.words),
	}, "name")
	switch {
	case s.Command != nil:
		p.onlyWith("url", headers)
		p.serverCommand(&s, dir, env)
	case address != nil:
		p.onlyWith("command", dir, env)
		p.serverURL(&s, address, headers)
	case n.kind == mapping:
		p.at(n.line, "a server needs `command` or `url`")
	}
	return s
}

func (p *parser) onlyWith(key string, values ...*Node) {
	for _, n := range values {
		if n != nil {
			p.errorf(n, "this applies only to a server that has `%s`; remove it", key)
		}
	}
}

func (p *parser) serverCommand(s *Server, dir, env *Node) {
	for key, n := range map[string]*Node{"dir": dir, "env": env} {
		if n != nil && s.Command.Node.get(key) != nil {
			p.errorf(n, "`%s` is also set under `command`; keep one", key)
		}
	}
	var identities map[string]string
	if dir != nil {
		s.Command.Dir = p.path(dir)
	}
	if env != nil {
		s.Command.Env, identities = p.settings(env, "`env`", inEnv)
	}
	s.Destination = destination("server", json.RawMessage(s.Command.Destination), s.Command.Dir, identities)
}

func (p *parser) serverURL(s *Server, address, headers *Node) {
	var identities map[string]string
	if headers != nil {
		s.Headers, identities = p.settings(headers, "`headers`", inRequest)
	}
	url := p.webURL(address, inURL)
	s.URL, s.Destination = url.value, destination("server", url.identity, identities)
}

func (p *parser) prefix(n *Node) string {
	prefix := p.text(n)
	if !validName.MatchString(prefix + "_") {
		p.errorf(n, "a prefix is up to 63 letters, digits, _ or -; try %.63q", invalidRune.ReplaceAllString(prefix, "_"))
	}
	return prefix
}
