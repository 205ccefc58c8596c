package jsonvalue

import (
	"bytes"
	"sync"

	"github.com/mcptools/mcp-tools/schema/internal/recent"
)

const (
	// longText is the length past which a text is worth a first pass to count members.
	longText = 16 << 10
	// manyMembers is the count past which a container's list is made at its final size.
	manyMembers = 64
	// maxSharedText is the length of the longest value that is worth sharing. A longer
	// one is made of shared parts.
	maxSharedText = 256
)

// Parse reads one JSON value. It refuses what two readers could understand
// differently (repeated keys, invalid UTF-8, half a surrogate pair), nesting past
// maxDepth, and numbers too large for exact arithmetic.
func Parse(data []byte, maxDepth int) (*Value, *SyntaxError) {
	p := newParser()
	defer p.release()
	return p.parse(data, maxDepth)
}

// ParseShared is Parse for a text that may be long. Small values that are written
// alike may be one *Value, so nothing below the root may be changed. It tells
// proceed of each value in a long text, and fails once proceed returns false.
func ParseShared(data []byte, maxDepth int, proceed func(values int) bool) (*Value, *SyntaxError) {
	if len(data) <= longText {
		return Parse(data, maxDepth)
	}
	p := parser{shared: recent.Cache[string, *Value]{}, proceed: proceed}
	return p.parse(data, maxDepth)
}

type parser struct {
	scanner
	batch   []Value  // values are allocated in growing batches
	pending []Member // the members of the open containers that have few

	shared  recent.Cache[string, *Value] // by the text of each value; nil to share nothing
	proceed func(values int) bool        // nil to never stop
}

// parsers are reused, so that a small call makes no new decoder.
var parsers = sync.Pool{New: func() any { return new(parser) }}

func newParser() *parser { return parsers.Get().(*parser) }

// release lets the parser be used again, unless it would keep a long text alive.
func (p *parser) release() {
	if len(p.text) > longText {
		return
	}
	p.batch = nil
	p.pending = p.pending[:0]
	p.buffer = bytes.Buffer{}
	parsers.Put(p)
}

func (p *parser) parse(data []byte, maxDepth int) (*Value, *SyntaxError) {
	if err := p.start(data, maxDepth); err != nil {
		return nil, err
	}
	v, err := p.value()
	if err != nil {
		return nil, err
	}
	if err := p.finish(); err != nil {
		return nil, err
	}
	return v, nil
}

func (p *parser) value() (*Value, *SyntaxError) {
	if p.proceed != nil && !p.proceed(1) {
		return nil, &SyntaxError{Message: "was not read to its end"}
	}
	if p.atContainer() {
		return p.container()
	}
	scalar, literal, err := p.scalar()
	if err != nil {
		return nil, err
	}
	return p.share(literal, scalar), nil
}

func (p *parser) container() (*Value, *SyntaxError) {
	kind, err := p.open()
	if err != nil {
		return nil, err
	}
	if count, isLong := p.counts[p.offset()]; isLong {
		members := make([]Member, 0, count)
		if err := p.members(kind, &members); err != nil {
			return nil, err
		}
		return p.allocate(Value{Kind: kind, Members: members}), nil
	}
	start, first := p.offset()-1, len(p.pending)
	if err := p.members(kind, &p.pending); err != nil {
		return nil, err
	}
	members := p.pending[first:]
	p.pending = p.pending[:first]
	return p.share(p.text[start:p.offset()], Value{Kind: kind, Members: members}), nil
}

// share returns an earlier value that was written as text, or else a copy of v.
func (p *parser) share(text string, v Value) *Value {
	isSmall := len(text) <= maxSharedText
	if isSmall {
		if earlier, ok := p.shared[text]; ok {
			return earlier
		}
	}
	v.Members = append([]Member(nil), v.Members...)
	made := p.allocate(v)
	if isSmall {
		p.shared.Put(text, made)
	}
	return made
}

// members adds the open container's members to the list, and closes the container.
func (p *parser) members(kind Kind, list *[]Member) *SyntaxError {
	for index := 0; p.more(); index++ {
		member, err := p.member(kind, index)
		if err != nil {
			return err
		}
		*list = append(*list, member)
	}
	return p.close()
}

func (p *parser) member(parent Kind, index int) (Member, *SyntaxError) {
	if parent == Array {
		element, err := p.value()
		if err != nil {
			return Member{}, err.under(index)
		}
		return Member{Value: element}, nil
	}
	name, err := p.key()
	if err != nil {
		return Member{}, err
	}
	value, err := p.value()
	if err != nil {
		return Member{}, err.under(name)
	}
	return Member{Name: name, Value: value}, nil
}

func (p *parser) allocate(v Value) *Value {
	const firstBatch, largestBatch = 4, 256
	if len(p.batch) == cap(p.batch) {
		size := min(max(firstBatch, 2*cap(p.batch)), largestBatch, len(p.text))
		p.batch = make([]Value, 0, size)
	}
	p.batch = append(p.batch, v)
	return &p.batch[len(p.batch)-1]
}

// countMembers estimates the size of each container that has many members, since
// growing such a list would take several times its memory. It checks nothing: a
// wrong count only costs time.
func countMembers(text string, maxDepth int) map[int]int {
	type container struct{ start, count int }
	var open []container
	counts := map[int]int{}
	closeAt := func(end int) {
		closed := open[len(open)-1]
		open = open[:len(open)-1]
		if closed.count > manyMembers {
			mostThatFit := (end - closed.start + 1) / len("0,")
			counts[closed.start] = min(closed.count, mostThatFit)
		}
	}
	quoted := false
	for i := 0; i < len(text) && len(open) <= maxDepth; i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			open = append(open, container{start: i + 1, count: 1})
		case len(open) == 0:
		case c == ',':
			open[len(open)-1].count++
		case c == ']' || c == '}':
			closeAt(i)
		}
	}
	for len(open) > 0 {
		closeAt(len(text))
	}
	return counts
}
