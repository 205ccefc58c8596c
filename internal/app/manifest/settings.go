package manifest

import (
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"

	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
	"github.com/mcptools/mcp-tools/internal/app/utf8text"
	"github.com/mcptools/mcp-tools/internal/redact"
)

// A Command is a program to run.
type Command struct {
	Argv []string
	Dir  string
	// Env and EnvIdentities have the Value and the Identity of each [Setting].
	Env, EnvIdentities map[string]string
	// Node has the key argv, even where the command is written as a list.
	Node *Node
}

// Command reads a list of a program and its arguments, or a mapping that has it as argv.
func (p *Parser) Command(n *Node) *Command {
	c := &Command{Dir: p.Dir, Node: n}
	if n.kind != mapping {
		c.Node = &Node{line: n.line, kind: mapping}
		c.Node.add(str("argv", n.line), n)
	}
	p.Object(c.Node, "`command`", Keys{
		"argv": Into(&c.Argv, p.argv),
		"dir":  Into(&c.Dir, p.Path),
		"env":  func(n *Node) { c.Env, c.EnvIdentities = p.Settings(n, "`env`", InEnv) },
	}, "argv")
	return c
}

// Settings reads a mapping of connection settings.
func (p *Parser) Settings(n *Node, what string, where Place) (values, identities map[string]string) {
	values, identities = map[string]string{}, map[string]string{}
	for name, item := range p.Entries(n, what) {
		s := p.NamedSetting(name.text, item, where)
		values[name.text], identities[name.text] = s.Value, s.Identity
	}
	return values, identities
}

// NamedSetting is [Parser.Setting] for a value whose name may show that it is a credential.
func (p *Parser) NamedSetting(name string, n *Node, where Place) Setting {
	if redact.SecretName(name) {
		where = InCredential
	}
	return p.Setting(n, where)
}

// URLTemplate reads a URL with placeholders. It finds them before it expands the
// variables, so that a variable's value is never taken for one.
func (p *Parser) URLTemplate(n *Node) placeholder.Template {
	var url urlJoiner
	return placeholder.Parse(n.text).MapLiterals(func(literal string) string { return url.join(p.expand(n, literal)) })
}

// Templates reads headers or query parameters, whose placeholders are found as in [Parser.URLTemplate].
func (p *Parser) Templates(n *Node, what string) (_ map[string]placeholder.Template, identities map[string]string) {
	_, identities = p.Settings(n, what, InRequest)
	templates := map[string]placeholder.Template{}
	for name, item := range p.Entries(n, what) {
		templates[name.text] = placeholder.Parse(item.text).MapLiterals(func(literal string) (text string) {
			for _, piece := range p.expand(item, literal) {
				text += piece.text
			}
			return text
		})
	}
	return templates, identities
}

// LiteralJSON reads any value, in which variables do not expand. It returns nil for null.
func (p *Parser) LiteralJSON(n *Node) json.RawMessage {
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

// TextFile returns the text of the file that n names.
func (p *Parser) TextFile(n *Node) string {
	path := p.Path(n)
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		p.Errorf(n, "%s is not a file", path)
		return ""
	}
	text, err := readText(path, math.MaxInt32-1)
	encoding, misencoded := errors.AsType[*utf8text.EncodingError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		p.Errorf(n, "there is no file %s; name a file here, by its path from the manifest's folder", path)
	case misencoded:
		p.Errorf(n, "line %d of %s is not UTF-8 text; save the file as UTF-8", encoding.Line, path)
	case err != nil:
		p.Errorf(n, "%v", err)
	}
	return string(text)
}

// Prefix reads what goes before the names of imported tools.
func (p *Parser) Prefix(n *Node) string {
	prefix := p.Text(n)
	if !validName.MatchString(prefix + "_") {
		p.Errorf(n, "a prefix is up to 63 letters, digits, _ or -; try %.63q",
			invalidRune.ReplaceAllString(prefix, "_"))
	}
	return prefix
}
