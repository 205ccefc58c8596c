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

func (p *Parser) Command(n *Node) *Command {
	c := &Command{Dir: p.m.Dir(), Node: n}
	var env map[string]string
	if n.kind == mapping {
		p.Object(n, "`command`", Keys{
			"argv": Into(&c.Argv, p.argv),
			"dir":  Into(&c.Dir, p.Path),
			"env":  func(n *Node) { c.Env, env = p.Settings(n, "`env`", InEnv) },
		}, "argv")
	} else {
		c.Argv = p.argv(n)
	}
	c.Destination = destination("command", c.Argv, c.Dir, env)
	return c
}

// Settings reads a mapping of connection settings.
func (p *Parser) Settings(n *Node, what string, where Place) (values, identities map[string]string) {
	values, identities = map[string]string{}, map[string]string{}
	names, items := p.Entries(n, what)
	for i, name := range names {
		s := p.Setting(items[i], placeOf(name.text, where))
		values[name.text], identities[name.text] = s.Value, s.Identity
	}
	return values, identities
}

// Template finds the placeholders before it expands the variables, so that a
// variable's value is never taken for one.
func (p *Parser) Template(n *Node) placeholder.Template {
	return placeholder.Parse(n.text).MapLiterals(func(literal string) string {
		var text strings.Builder
		for _, piece := range p.expand(n, literal) {
			text.WriteString(piece.text)
		}
		return text.String()
	})
}

// address is [Parser.Template] for a URL.
func (p *Parser) address(n *Node) placeholder.Template {
	var url urlJoiner
	return placeholder.Parse(n.text).MapLiterals(func(literal string) string { return url.join(p.expand(n, literal)) })
}

func (p *Parser) templates(n *Node, what string) (templates map[string]placeholder.Template, identities map[string]string) {
	_, identities = p.Settings(n, what, InRequest)
	templates = map[string]placeholder.Template{}
	for i, name := range n.keys {
		templates[name.text] = p.Template(n.items[i])
	}
	return templates, identities
}

func (p *Parser) http(n *Node) *HTTP {
	h := &HTTP{Node: n}
	var address string
	var headers, query map[string]string
	p.Object(n, "`http`", Keys{
		"method":  func(n *Node) { h.Method = strings.ToUpper(p.Word(n)) },
		"url":     func(n *Node) { address, h.URL = p.Setting(n, InURL).Identity, p.address(n) },
		"headers": func(n *Node) { h.Headers, headers = p.templates(n, "`headers`") },
		"query":   func(n *Node) { h.Query, query = p.templates(n, "`query`") },
		"body":    Into(&h.Body, p.body),
	}, "url")
	h.Destination = destination("http", h.Method, address, query, headers, string(h.Body))
	return h
}

func (p *Parser) body(n *Node) json.RawMessage {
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

func (p *Parser) sql(n *Node) *SQL {
	s := &SQL{Node: n}
	p.Object(n, "`sql`", Keys{
		"database":  Into(&s.Database, p.Word),
		"statement": Into(&s.Statement, p.Word),
		"max_rows":  Into(&s.MaxRows, p.AtLeast(1)),
	}, "database", "statement")
	return s
}

func (p *Parser) databases(n *Node) (databases []Database) {
	names, items := p.Entries(n, "`databases`")
	for i, name := range names {
		d := Database{Name: name.text, Node: items[i]}
		var address Setting
		p.Object(items[i], "a database", Keys{
			"url":  func(n *Node) { address = p.Setting(n, InURL) },
			"init": Into(&d.Init, p.textFile),
		}, "url")
		d.URL, d.Destination = address.Value, destination("sql", address.Identity)
		if strings.HasPrefix(d.URL, "sqlite:") {
			d.Destination = destination("sql", address.Identity, p.m.Dir())
		}
		databases = append(databases, d)
	}
	return databases
}

// textFile returns the text of the file that n names.
func (p *Parser) textFile(n *Node) string {
	path := p.Path(n)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		p.Errorf(n, "%s is not a file", path)
		return ""
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = toUTF8(data)
	}
	if errors.Is(err, fs.ErrNotExist) {
		p.Errorf(n, "there is no file %s; `init` names a file of SQL, from the manifest's folder", path)
	} else if err != nil {
		p.Errorf(n, "%v", err)
	}
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		// UTF-16 without a byte order mark may pass for UTF-8, but for its NULs.
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			p.Errorf(n, "line %d of %s is not UTF-8 text; save the file as UTF-8", number, path)
			return ""
		}
	}
	return string(data)
}

func (p *Parser) servers(n *Node) []Server {
	names := Names{}
	return Each(p, "`servers`", func(n *Node) Server { return p.server(n, names) })(n)
}

func (p *Parser) server(n *Node, names Names) Server {
	s := Server{Node: n}
	var dir, env, headers, address *Node
	transport := p.OneOf("a server has one transport")
	p.Object(n, "a server", Keys{
		"name":    func(n *Node) { s.Name = names.Declare(p, n, "the server") },
		"command": transport("command", Into(&s.Command, p.Command)),
		"dir":     Keep(&dir),
		"env":     Keep(&env),
		"url":     transport("url", Keep(&address)),
		"headers": Keep(&headers),
		"prefix":  Into(&s.Prefix, p.prefix),
		"include": Into(&s.Include, p.Selection),
		"timeout": Into(&s.Timeout, p.Duration),
		"targets": Into(&s.Targets, p.Words),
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

func (p *Parser) onlyWith(key string, values ...*Node) {
	for _, n := range values {
		if n != nil {
			p.Errorf(n, "this applies only to a server that has `%s`; remove it", key)
		}
	}
}

func (p *Parser) serverCommand(s *Server, dir, env *Node) {
	for key, n := range map[string]*Node{"dir": dir, "env": env} {
		if n != nil && s.Command.Node.Get(key) != nil {
			p.Errorf(n, "`%s` is also set under `command`; keep one", key)
		}
	}
	var identities map[string]string
	if dir != nil {
		s.Command.Dir = p.Path(dir)
	}
	if env != nil {
		s.Command.Env, identities = p.Settings(env, "`env`", InEnv)
	}
	s.Destination = destination("server", json.RawMessage(s.Command.Destination), s.Command.Dir, identities)
}

func (p *Parser) serverURL(s *Server, address, headers *Node) {
	var identities map[string]string
	if headers != nil {
		s.Headers, identities = p.Settings(headers, "`headers`", InRequest)
	}
	url := p.WebURL(address, InURL)
	s.URL, s.Destination = url.Value, destination("server", url.Identity, identities)
}

func (p *Parser) prefix(n *Node) string {
	prefix := p.Text(n)
	if !validName.MatchString(prefix + "_") {
		p.Errorf(n, "a prefix is up to 63 letters, digits, _ or -; try %.63q", invalidRune.ReplaceAllString(prefix, "_"))
	}
	return prefix
}
