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
	// AnswerWithin is negative where the file says 0: every call is held open.
	AnswerWithin   time.Duration
	MaxResultBytes int

	Approval  Approval
	Auth      Auth
	Databases []Database
	Tools     []Tool
	Servers   []Server
	// Rules end with the one that `limits` stands for.
	Rules []Rule

	// Secrets are the values that must appear in no log, error or result.
	Secrets []string

	report *report
	// parsed is the report as it stood before any later stage added to it.
	parsed report
}

// Dir is the folder at which relative paths start.
func (m *Manifest) Dir() string { return filepath.Dir(m.Path) }

// Parse reads the manifest at path and expands its variables. It returns whatever
// could be read, which must not be served unless [Manifest.Err] is nil.
func Parse(path string) *Manifest {
	p := newParser(path)
	p.file()
	p.m.parsed = *p.report
	return p.m
}

// AsParsed returns a copy of m without the mistakes and warnings of later stages.
func (m *Manifest) AsParsed() *Manifest {
	clone := *m
	clone.report = &report{m.parsed.path, slices.Clone(m.parsed.mistakes), slices.Clone(m.parsed.warnings)}
	return &clone
}

type Parser struct {
	*report
	m *Manifest

	secrets       map[string]bool
	variables     []Variable
	variableIndex map[string]int
	unsetIsFine   bool
}

func newParser(path string) *Parser {
	r := &report{path: path}
	absolute, err := filepath.Abs(path)
	if err != nil {
		r.at(0, "cannot find the manifest's folder: %v", err)
	}
	return &Parser{
		report:        r,
		m:             &Manifest{Path: absolute, Name: absolute, report: r},
		secrets:       map[string]bool{},
		variableIndex: map[string]int{},
	}
}

func (p *Parser) file() {
	if data, ok := read(p.report); ok {
		p.parse(data)
	}
}

func (p *Parser) parse(data []byte) {
	if root := document(p.report, data); root != nil {
		p.manifest(root)
	}
	p.m.Secrets = slices.Sorted(maps.Keys(p.secrets))
}

func (p *Parser) manifest(n *Node) {
	m := p.m
	var limits []Rule
	known := Keys{
		"name":             func(n *Node) { p.literal(n); m.Name = p.Word(n) },
		"schemas":          func(n *Node) { m.Verbatim = p.choice(n, "camel", "verbatim") == "verbatim" },
		"answer_within":    Into(&m.AnswerWithin, p.answerWithin),
		"max_result_bytes": Into(&m.MaxResultBytes, p.AtLeast(1)),
		"approval":         Into(&m.Approval, p.approval),
		"auth":             Into(&m.Auth, p.auth),
		"limits":           func(n *Node) { limits = p.limits(n) },
		"databases":        Into(&m.Databases, p.databases),
		"tools":            Into(&m.Tools, p.tools),
		"servers":          Into(&m.Servers, p.servers),
		"rules":            Into(&m.Rules, Each(p, "`rules`", p.rule)),
	}
	p.Object(withoutExtensions(n, known), "the manifest", known)
	m.Rules = append(m.Rules, limits...)
	if len(m.Tools)+len(m.Servers) == 0 {
		p.Warnf(n, "the manifest declares no `tools` and no `servers`")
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
		if foreign := key.text == "$schema" || strings.HasPrefix(key.text, "x-") || anchors && known.meant(key.text) == ""; !foreign {
			ours.add(key, value)
		}
	}
	return ours
}

// camelPatience is how long stock CAMEL waits for a call.
const camelPatience = 10 * time.Second

func (p *Parser) answerWithin(n *Node) time.Duration {
	if d, ok := parseDuration(n.text); ok && d == 0 {
		p.Warnf(n, "answer_within: 0 holds calls open, and stock CAMEL gives up after %s; raise its timeout", camelPatience)
		return -1
	}
	d := p.Duration(n)
	if d >= camelPatience {
		p.Warnf(n, "answer_within is %s, and stock CAMEL gives up after %s; lower it, or raise CAMEL's timeout", n.text, camelPatience)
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
	return filepath.Join(p.m.Dir(), path)
}

// A Names refuses a name that is used twice.
type Names map[string]*Node

func (r Names) Declare(p *Parser, n *Node, what string) string {
	name := p.Word(n)
	if first := r[name]; first != nil && name != "" {
		p.at(n.line, "%s %q is already declared on line %d; give each its own name", what, name, first.line)
	} else {
		r[name] = n
	}
	return name
}
