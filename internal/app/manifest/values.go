package manifest

import (
	"iter"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/suggest"
)

// Keys says how to read each key of a mapping.
type Keys map[string]func(*Node)

func (k Keys) names() []string { return slices.Sorted(maps.Keys(k)) }

// meant returns the key for which name was probably written, or "".
func (k Keys) meant(name string) string {
	if other := otherNames[name]; k[other] != nil {
		return other
	}
	return suggest.Nearest(name, k.names())
}

// Into makes a reader store what it reads.
func Into[T any](field *T, read func(*Node) T) func(*Node) {
	return func(n *Node) { *field = read(n) }
}

// Keep makes a key's value available for reading later, when others are known.
func Keep(field **Node) func(*Node) {
	return func(n *Node) { *field = n }
}

// otherNames are keys that people bring from other tools.
var otherNames = map[string]string{
	"parameters": "params", "arguments": "params", "args": "params", "schema": "input_schema",
	"cmd": "command", "run": "command", "cwd": "dir", "environment": "env", "mcpServers": "servers",
	"query": "statement", "db": "database", "dsn": "url", "json": "body", "desc": "description",
}

// Object reads a mapping that has the given keys; what names it in messages. A
// misspelt key is reported, and then read as the one that was meant, so that it
// is one mistake and hides no other. Object reports whether n is a mapping.
func (p *Parser) Object(n *Node, what string, known Keys, required ...string) bool {
	if n.kind != mapping {
		p.Errorf(n, "%s must be a mapping, with keys from %s", what, strings.Join(known.names(), ", "))
		return false
	}
	var set []string
	for i, key := range n.keys {
		name := key.text
		if known[name] == nil {
			name = p.unknownKey(key, n.items[i], what, known)
			if name == "" || n.Get(name) != nil {
				continue
			}
		}
		set = append(set, name)
		known[name](n.items[i])
	}
	for _, name := range required {
		if !slices.Contains(set, name) {
			p.at(n.line, "%s needs `%s`", what, name)
			n.faulty = true
		}
	}
	return true
}

// unknownKey reports key, and returns the one that was meant or "".
func (p *Parser) unknownKey(key, value *Node, what string, known Keys) string {
	meant := known.meant(key.text)
	switch before, _, joined := strings.Cut(key.text, ":"); {
	case joined:
		// What follows the colon is a value, perhaps a secret one.
		p.Errorf(key, "put a space after the colon of %q", before+":")
		return ""
	case meant != "":
		p.Errorf(key, "unknown key %q in %s; did you mean %q?", key.text, what, meant)
	case value.kind == null && strings.Contains(key.text, " "):
		p.Errorf(key, "%q is read as a key; inside { }, put text that has a comma in quotes", key.text)
	default:
		p.Errorf(key, "unknown key %q in %s; %s", key.text, what, Advice(key.text, known.names()))
	}
	return meant
}

// Entries reads a mapping whose keys are the user's to choose. Nothing at all is an empty one.
func (p *Parser) Entries(n *Node, what string) iter.Seq2[*Node, *Node] {
	if n.kind != mapping && n.kind != null {
		p.Errorf(n, "%s must be a mapping, as in {name: value}", what)
	}
	return func(yield func(key, value *Node) bool) {
		for i, key := range n.keys {
			if !yield(key, n.items[i]) {
				return
			}
		}
	}
}

// Each makes a reader of a list from a reader of its elements.
func Each[T any](p *Parser, what string, read func(*Node) T) func(*Node) []T {
	return func(n *Node) (values []T) {
		if n.kind != list && n.kind != null {
			p.Errorf(n, "%s must be a list; begin each entry with \"- \"", what)
			return nil
		}
		for _, item := range n.items {
			values = append(values, read(item))
		}
		return values
	}
}

// Text reads a scalar as it was written.
func (p *Parser) Text(n *Node) string {
	switch {
	case n.kind == null && n.text == "":
		p.Errorf(n, `a value is missing here; write "" for empty text`)
	case n.kind > scalar:
		p.Errorf(n, `expected text here; put it in quotes if it contains ": " or begins with [ or {`)
	case n.bare && smartlyQuoted.MatchString(n.text):
		p.Errorf(n, `YAML does not know curly quotes; use straight ones (" or ')`)
	}
	return n.text
}

// Word reads text that cannot be empty.
func (p *Parser) Word(n *Node) string {
	if n.kind == null || n.kind == scalar && strings.TrimSpace(n.text) == "" {
		p.Errorf(n, "a value is missing here")
	}
	return p.Text(n)
}

// Words reads a list of words. One needs no brackets.
func (p *Parser) Words(n *Node) []string {
	if n.kind != list {
		return []string{p.Word(n)}
	}
	return Each(p, "this", p.Word)(n)
}

// Globs reads patterns of tool names.
func (p *Parser) Globs(n *Node) []string {
	patterns := p.Words(n)
	for i, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			p.Errorf(n.At(strconv.Itoa(i)), "%q is not a valid pattern; use *, ? and [a-z]", pattern)
		}
	}
	return patterns
}

// Selection reads the tools to let through. No patterns at all mean every tool,
// which is the opposite of what an empty list says.
func (p *Parser) Selection(n *Node) []string {
	if n.kind == list && len(n.items) == 0 {
		p.Errorf(n, `name at least one tool, or write ["*"] for all`)
	}
	return p.Globs(n)
}

// Choice returns a reader of one of the valid words.
func (p *Parser) Choice(valid ...string) func(*Node) string {
	return func(n *Node) string { return p.choice(n, valid...) }
}

// Boolean reads true or false.
func (p *Parser) Boolean(n *Node) bool { return p.boolean(n) }

// AddSecrets has values masked that a backend derives from its settings.
func (p *Parser) AddSecrets(values ...string) {
	for _, value := range values {
		p.hide(value, shortestSecret)
	}
}

func (p *Parser) choice(n *Node, valid ...string) string {
	text := p.Word(n)
	if !slices.Contains(valid, text) {
		p.Errorf(n, "unknown value %q; %s", text, Advice(text, valid))
	}
	return text
}

func (p *Parser) boolean(n *Node) bool {
	value, ok := n.boolean()
	if !ok {
		p.Errorf(n, "expected true or false%s", instead(n))
	}
	return value
}

// AtLeast returns a reader of whole numbers.
func (p *Parser) AtLeast(least int) func(*Node) int {
	return func(n *Node) int {
		value, err := strconv.ParseInt(strings.TrimSuffix(strings.ReplaceAll(n.text, "_", ""), ".0"), 10, 32)
		if err != nil || int(value) < least {
			p.Errorf(n, "expected a whole number from %d up%s", least, instead(n))
			return least
		}
		return int(value)
	}
}

var inDays = regexp.MustCompile(`^(\d{1,5})d$`)

// ParseDuration reads a length of time as a manifest writes it: in Go's units, or in whole days.
func ParseDuration(text string) (time.Duration, bool) {
	if m := inDays.FindStringSubmatch(text); m != nil {
		days, _ := strconv.Atoi(m[1])
		return time.Duration(days) * 24 * time.Hour, true
	}
	d, err := time.ParseDuration(text)
	return d, err == nil
}

// Duration reads a length of time above zero.
func (p *Parser) Duration(n *Node) time.Duration {
	d, ok := ParseDuration(n.text)
	if ok && d > 0 {
		return d
	}
	if d, ok := ParseDuration(n.text + "s"); ok && d > 0 && !strings.HasSuffix(n.text, "m") {
		p.Errorf(n, "%s needs a unit; write %[1]ss for seconds", n.text)
	}
	p.Errorf(n, "expected a length of time above zero, such as 500ms, 30s, 10m, 24h or 7d%s", instead(n))
	return 0
}

// instead names what stands where something else was expected.
func instead(n *Node) string {
	switch {
	case n.kind != scalar:
		return ""
	case strings.Contains(n.text, "${"):
		return "; variables expand only in connection settings"
	}
	return ", not " + strconv.Quote(n.text)
}

// OneOf returns a wrapper for the readers of keys that exclude each other.
func (p *Parser) OneOf(rule string) func(key string, read func(*Node)) func(*Node) {
	chosen := ""
	return func(key string, read func(*Node)) func(*Node) {
		return func(n *Node) {
			if chosen != "" {
				p.at(n.line, "%s; keep either `%s` or `%s`", rule, chosen, key)
				return
			}
			chosen = key
			read(n)
		}
	}
}
