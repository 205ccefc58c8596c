// Package manifest reads tools.yaml into checked declarations. It starts
// nothing; package catalog does.
//
// Reading goes on after a mistake, so that all of them are reported at once:
// the text becomes a tree of [Node], and each section of the manifest has a
// function that lists its keys and how to read them.
package manifest

import (
	_ "embed" // For Starter.
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/schema"
)

// Starter is a working, commented manifest to begin from.
//
//go:embed starter.yaml
var Starter string

// A Manifest is what a manifest file declares. A number or a duration that the
// file leaves out is zero, and every path in a declaration is absolute.
type Manifest struct {
	// Path is the file's absolute path.
	Path string
	// Name scopes approvals in a shared store. It is Path unless the file names one.
	Name string
	// Verbatim says to list schemas as they are declared.
	Verbatim bool
	// Provider is otherwise whose models they are listed for.
	Provider schema.Provider
	// AnswerWithin is negative where the file says 0: every call is held open.
	AnswerWithin   time.Duration
	MaxResultBytes int
	// LargestResultBytes is the largest `max_result_bytes`, at the top level, in a tool or in a rule.
	LargestResultBytes int
	HelperTools        []executor.HelperTool

	Approval Approval
	Auth     Auth
	Log      Log
	Tools    []Tool
	// Sandbox is the one at the top level, or nil. Sandboxes are all that confine, wherever they stand.
	Sandbox   *Sandbox
	Sandboxes []*Sandbox
	// Sections hold what the readers in [Syntax.Sections] returned, by key.
	Sections map[string]any
	// Rules end with the one that `limits` stands for.
	Rules []Rule

	// Secrets are the values that must appear in no log, error or result.
	Secrets []string

	// Node is the whole file, or nil if that cannot be read.
	Node *Node

	*report
	// parsed is the report as it stood before any later stage added to it.
	parsed report
}

// Syntax holds the readers of the keys that belong to backends: those that a
// tool has one of, those that a preview has one of, and those at the top level.
type Syntax struct{ Backends, Previews, Sections map[string]Reader }

// A Reader reads the value of a key into a type that only its backend knows.
type Reader func(*Parser, *Node) any

// Parse reads the manifest at path and expands its variables. It returns whatever
// could be read, which must not be served unless [Manifest.Err] is nil.
func Parse(path string, syntax Syntax) *Manifest { return parse(path, syntax, Parser{}).m }

// A Mode says how [ParseAs] differs from [Parse].
type Mode struct {
	// WithoutTokens is for a program that lets nobody in by a token, so that whoever starts it
	// need not hold the reviewers' tokens. Those from variables are random.
	WithoutTokens bool
	// Additions, if they have a Name, stand in for the file when the path is empty.
	Additions Additions
}

// ParseAs is [Parse] in another mode.
func ParseAs(mode Mode, path string, syntax Syntax) *Manifest {
	return parse(path, syntax, Parser{withoutTokens: mode.WithoutTokens, additions: mode.Additions}).m
}

// AsParsed returns a copy of m without the mistakes and warnings of later stages.
func (m *Manifest) AsParsed() *Manifest {
	clone := *m
	clone.report = new(m.parsed)
	clone.mistakes, clone.warnings = slices.Clone(clone.mistakes), slices.Clone(clone.warnings)
	return &clone
}

// A Parser reads the values of one manifest. A method that meets a mistake records it, and returns what it can.
type Parser struct {
	*report
	m         *Manifest
	syntax    Syntax
	additions Additions

	secrets                    map[string]bool
	variables                  []Variable
	unsetIsFine, withoutTokens bool
}

func parse(path string, syntax Syntax, mode Parser) *Parser {
	absolute, err := filepath.Abs(path)
	r := &report{path: path, Dir: filepath.Dir(absolute)}
	if err != nil {
		r.at(0, "cannot find the manifest's folder: %v", err)
	}
	m := &Manifest{Path: absolute, Name: absolute, Sections: map[string]any{}, report: r}
	if name := mode.additions.Name; path == "" && name != "" {
		m.Name, m.Node = name, &Node{line: addedLine, kind: mapping}
	} else {
		m.Node = readDocument(r)
	}
	p := &mode
	p.report, p.m, p.syntax, p.secrets = r, m, syntax, map[string]bool{}
	if m.Node != nil {
		p.manifest(m.Node)
	}
	m.Secrets = slices.Sorted(maps.Keys(p.secrets))
	m.parsed = *r
	return p
}

func (p *Parser) manifest(n *Node) {
	m := p.m
	var limits []Rule
	known := Keys{
		"name":             func(n *Node) { p.literal(n); m.Name = p.Word(n) },
		"schemas":          p.schemas,
		"answer_within":    Into(&m.AnswerWithin, p.answerWithin),
		"max_result_bytes": Into(&m.MaxResultBytes, p.maxResultBytes),
		"helper_tools":     Into(&m.HelperTools, p.helperTools),
		"approval":         Into(&m.Approval, p.approval),
		"auth":             Into(&m.Auth, p.auth),
		"log":              Into(&m.Log, p.log),
		"sandbox":          Into(&m.Sandbox, p.Sandbox),
		"limits":           func(n *Node) { limits = p.limits(n) },
		"tools":            Into(&m.Tools, p.tools),
		"rules":            Into(&m.Rules, Each(p, "`rules`", p.rule)),
	}
	for key, read := range p.syntax.Sections {
		known[key] = func(n *Node) { m.Sections[key] = read(p, n) }
	}
	p.Object(withoutExtensions(n, known), "the manifest", known)
	p.add(p.additions)
	for _, r := range m.Rules {
		p.checkApprovers(r)
	}
	m.Rules = append(m.Rules, limits...)
}

func (p *Parser) schemas(n *Node) {
	switch form := p.choice(n, "camel", "verbatim", string(schema.Anthropic), string(schema.Gemini)); form {
	case "camel":
	case "verbatim":
		p.m.Verbatim = true
	default:
		p.m.Provider = schema.Provider(form)
	}
}

// withoutExtensions drops the keys that are not ours: an editor's $schema, any
// x-NAME, and a key that is only a home for anchors.
func withoutExtensions(n *Node, known Keys) *Node {
	if n.kind != mapping {
		return n
	}
	ours := &Node{line: n.line, kind: mapping}
	for i, key := range n.keys {
		value := n.items[i]
		anchors := value.aliased || slices.ContainsFunc(value.items, func(item *Node) bool { return item.aliased })
		foreign := key.text == "$schema" || strings.HasPrefix(key.text, "x-") || anchors && known.meant(key.text) == ""
		if !foreign {
			ours.add(key, value)
		}
	}
	return ours
}

// camelPatience is how long stock CAMEL waits for a call.
const camelPatience = 10 * time.Second

func (p *Parser) answerWithin(n *Node) time.Duration {
	if d, ok := ParseDuration(n.text); ok && d == 0 {
		p.Warnf(n, "answer_within: 0 holds calls open, and stock CAMEL gives up after %s; raise its timeout",
			camelPatience)
		return -1
	}
	d := p.Duration(n)
	if d >= camelPatience {
		p.Warnf(n, "answer_within is %s, and stock CAMEL gives up after %s; lower it, or raise CAMEL's timeout", n.text,
			camelPatience)
	}
	return d
}

// Path reads a path that starts at the manifest's folder.
func (p *Parser) Path(n *Node) string {
	p.literal(n)
	path := filepath.FromSlash(p.Word(n))
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(p.Dir, path)
}

// Names are those that the entries of a list have declared so far.
type Names map[string]*Node

// Declare reads a name, and refuses one that is used twice.
func (names Names) Declare(p *Parser, n *Node, what string) string {
	name := p.Word(n)
	if first := names[name]; first != nil && name != "" {
		p.at(n.line, "%s %q is already declared on line %d; give each its own name", what, name, first.line)
	} else {
		names[name] = n
	}
	return name
}
