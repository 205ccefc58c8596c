package jsonvalue

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// Every float64 fits these bounds, and exact arithmetic within them is cheap.
	maxNumberLength = 1000
	maxExponent     = 1000

	// Past this many keys, a set finds a repeated one faster than a scan.
	maxScannedKeys = 16

	// In a longer text, counting members first is cheaper than growing their lists.
	longText = 4 << 10

	// The letter after a backslash, and the byte that it stands for.
	escapes = `"\/bfnrt`
	escaped = "\"\\/\b\f\n\r\t"
)

// SyntaxError says why a text was refused, without quoting it.
type SyntaxError struct {
	// Path leads to the value at fault: a string for a key, an int for an index.
	Path    []any
	Message string
}

func (e *SyntaxError) Error() string { return e.Message }

// Parse reads one JSON value. It refuses what two readers could understand
// differently (repeated keys, invalid UTF-8, half a surrogate pair), nesting past
// maxDepth, and numbers too large for exact arithmetic.
func Parse(text string, maxDepth int) (*Value, *SyntaxError) {
	if !utf8.ValidString(text) {
		return nil, &SyntaxError{Message: "is not valid UTF-8"}
	}
	p := parser{text: text, maxDepth: maxDepth}
	if len(text) > longText {
		p.sizes = containerSizes(text, maxDepth)
	}
	v, err := p.value(0)
	if err != nil {
		slices.Reverse(err.Path)
		return nil, err
	}
	if p.skipSpace(); p.at < len(text) {
		return nil, p.expected("the end of the text")
	}
	return v, nil
}

type parser struct {
	text     string
	at       int
	maxDepth int
	slab     []Value // values are allocated in growing batches
	sizes    []int32 // of the containers still to come, if they were counted
}

// containerSizes estimates how many members each array and object has, in the order
// in which they open. It checks nothing: a wrong size only costs time.
func containerSizes(text string, maxDepth int) (sizes []int32) {
	var open []int
	quoted := false
	for i := 0; i < len(text) && len(open) <= maxDepth; i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			open, sizes = append(open, len(sizes)), append(sizes, 1)
		case len(open) == 0:
		case c == ']' || c == '}':
			open = open[:len(open)-1]
		case c == ',':
			sizes[open[len(open)-1]]++
		}
	}
	return sizes
}

func (p *parser) nextSize() (size int32) {
	if len(p.sizes) == 0 {
		return 2
	}
	size, p.sizes = p.sizes[0], p.sizes[1:]
	return size
}

func (p *parser) new(kind Kind, text string) *Value {
	if len(p.slab) == cap(p.slab) {
		p.slab = make([]Value, 0, min(max(4, 2*cap(p.slab)), 256, len(p.text)))
	}
	p.slab = append(p.slab, Value{Kind: kind, Text: text})
	return &p.slab[len(p.slab)-1]
}

func (p *parser) expected(what string) *SyntaxError {
	return &SyntaxError{Message: fmt.Sprintf("is not valid JSON: expected %s at byte %d", what, p.at)}
}

func (p *parser) peek() byte {
	if p.at < len(p.text) {
		return p.text[p.at]
	}
	return 0
}

func (p *parser) accept(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

func (p *parser) skipSpace() {
	for c := p.peek(); c == ' ' || c == '\n' || c == '\t' || c == '\r'; c = p.peek() {
		p.at++
	}
}

func (p *parser) value(depth int) (*Value, *SyntaxError) {
	p.skipSpace()
	switch p.peek() {
	case '{':
		return p.container(Object, '}', depth+1)
	case '[':
		return p.container(Array, ']', depth+1)
	case '"':
		s, err := p.string()
		return p.new(String, s), err
	case 't':
		return p.literal(Bool, "true")
	case 'f':
		return p.literal(Bool, "false")
	case 'n':
		return p.literal(Null, "null")
	default:
		return p.number()
	}
}

func (p *parser) literal(kind Kind, word string) (*Value, *SyntaxError) {
	if !strings.HasPrefix(p.text[p.at:], word) {
		return nil, p.expected("a value")
	}
	p.at += len(word)
	return p.new(kind, word), nil
}

func (p *parser) container(kind Kind, closer byte, depth int) (*Value, *SyntaxError) {
	if depth > p.maxDepth {
		return nil, &SyntaxError{Message: fmt.Sprintf("is nested more than %d levels deep", p.maxDepth)}
	}
	p.at++
	v, size := p.new(kind, ""), p.nextSize()
	if p.skipSpace(); p.accept(closer) {
		return v, nil
	}
	v.Members = make([]Member, 0, size)
	for {
		m, err := p.member(v, depth)
		if err != nil {
			return nil, err
		}
		v.Members = append(v.Members, m)
		if p.skipSpace(); p.accept(closer) {
			return v, repeatedKey(v)
		}
		if !p.accept(',') {
			return nil, p.expected("a comma or " + string(closer))
		}
	}
}

func (p *parser) member(parent *Value, depth int) (m Member, err *SyntaxError) {
	if parent.Kind == Object {
		p.skipSpace()
		if m.Name, err = p.string(); err != nil {
			return m, err
		}
		if p.skipSpace(); !p.accept(':') {
			return m, p.expected("a colon")
		}
	}
	m.Value, err = p.value(depth)
	if err != nil && parent.Kind == Object {
		err.Path = append(err.Path, m.Name)
	} else if err != nil {
		err.Path = append(err.Path, len(parent.Members))
	}
	return m, err
}

func repeatedKey(v *Value) *SyntaxError {
	if v.Kind != Object {
		return nil
	}
	var seen map[string]bool
	if len(v.Members) > maxScannedKeys {
		seen = make(map[string]bool, len(v.Members))
	}
	for i, m := range v.Members {
		var repeated bool
		if seen != nil {
			repeated, seen[m.Name] = seen[m.Name], true
		} else {
			repeated = slices.ContainsFunc(v.Members[:i], func(e Member) bool { return e.Name == m.Name })
		}
		if repeated {
			return &SyntaxError{Path: []any{m.Name}, Message: "is a duplicate key: give it once"}
		}
	}
	return nil
}

func (p *parser) digits() bool {
	start := p.at
	for c := p.peek(); '0' <= c && c <= '9'; c = p.peek() {
		p.at++
	}
	return p.at > start
}

func (p *parser) number() (*Value, *SyntaxError) {
	start := p.at
	p.accept('-')
	if !p.accept('0') && !p.digits() {
		return nil, p.expected("a value")
	}
	if p.accept('.') && !p.digits() {
		return nil, p.expected("a digit")
	}
	if p.accept('e') || p.accept('E') {
		from := p.at
		_ = p.accept('+') || p.accept('-')
		if !p.digits() {
			return nil, p.expected("a digit")
		}
		if e, err := strconv.Atoi(p.text[from:p.at]); err != nil || e > maxExponent || e < -maxExponent {
			return nil, &SyntaxError{Message: fmt.Sprintf("is a number whose exponent is past the limit of ±%d", maxExponent)}
		}
	}
	if p.at-start > maxNumberLength {
		return nil, &SyntaxError{Message: fmt.Sprintf("is a number of more than %d characters", maxNumberLength)}
	}
	return p.new(Number, p.text[start:p.at]), nil
}

func (p *parser) string() (string, *SyntaxError) {
	if !p.accept('"') {
		return "", p.expected("a quoted key")
	}
	var unescaped []byte // nil until the first escape
	start := p.at
	for {
		switch c := p.peek(); {
		case c == '"':
			s := p.text[start:p.at]
			p.at++
			if unescaped != nil {
				s = string(append(unescaped, s...))
			}
			return s, nil
		case c == '\\':
			unescaped = append(unescaped, p.text[start:p.at]...)
			r, err := p.escape()
			if err != nil {
				return "", err
			}
			unescaped, start = utf8.AppendRune(unescaped, r), p.at
		case c < ' ':
			return "", p.expected("a closing quote")
		default:
			p.at++
		}
	}
}

func (p *parser) escape() (rune, *SyntaxError) {
	r, ok := p.codeUnit()
	if !ok {
		p.at++
		i := strings.IndexByte(escapes, p.peek())
		if i < 0 {
			return 0, p.expected("an escape")
		}
		p.at++
		return rune(escaped[i]), nil
	}
	if utf16.IsSurrogate(r) {
		low, _ := p.codeUnit()
		if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
			return 0, &SyntaxError{Message: "is not valid Unicode: it has half of a surrogate pair"}
		}
	}
	return r, nil
}

// codeUnit reads \uXXXX, if that is next.
func (p *parser) codeUnit() (rune, bool) {
	hex, ok := strings.CutPrefix(p.text[p.at:], `\u`)
	if !ok || len(hex) < 4 {
		return 0, false
	}
	n, err := strconv.ParseUint(hex[:4], 16, 16)
	if err != nil {
		return 0, false
	}
	p.at += 6
	return rune(n), true
}
