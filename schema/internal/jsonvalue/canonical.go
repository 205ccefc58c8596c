package jsonvalue

import (
	"slices"
	"strings"
)

// Canonicalize returns what Parse and then [Value.Canonical] would, without building the tree.
func Canonicalize(data []byte, maxDepth int) ([]byte, *SyntaxError) {
	p := newParser()
	defer p.release()
	if err := p.start(data, maxDepth); err != nil {
		return nil, err
	}
	c := canonicalizer{parser: p, out: make([]byte, 0, len(data))}
	if err := c.writeValue(); err != nil {
		return nil, err
	}
	return c.out, p.finish()
}

type canonicalizer struct {
	*parser
	out      []byte
	written  []writtenMember // of the objects that are open
	unsorted []byte          // a copy of the object that is being sorted
}

// writtenMember is where a key and its value stand in the output.
type writtenMember struct {
	name       string
	start, end int
}

func (c *canonicalizer) writeValue() *SyntaxError {
	if c.atContainer() {
		return c.writeContainer()
	}
	scalar, _, err := c.scalar()
	if err != nil {
		return err
	}
	c.out = scalar.encode(c.out, true)
	return nil
}

func (c *canonicalizer) writeContainer() *SyntaxError {
	kind, err := c.open()
	if err != nil {
		return err
	}
	if kind == Object {
		return c.writeObject()
	}
	c.out = append(c.out, '[')
	for count := 0; c.more(); count++ {
		if count > 0 {
			c.out = append(c.out, ',')
		}
		if err := c.writeValue(); err != nil {
			return err
		}
	}
	c.out = append(c.out, ']')
	return c.close()
}

func (c *canonicalizer) writeObject() *SyntaxError {
	first := len(c.written)
	c.written = slices.Grow(c.written, c.counts[c.offset()])
	c.out = append(c.out, '{')
	for c.more() {
		if len(c.written) > first {
			c.out = append(c.out, ',')
		}
		name, err := c.key()
		if err != nil {
			return err
		}
		start := len(c.out)
		c.out = append(appendString(c.out, name), ':')
		if err := c.writeValue(); err != nil {
			return err
		}
		c.written = append(c.written, writtenMember{name, start, len(c.out)})
	}
	c.sort(c.written[first:])
	c.written = c.written[:first]
	c.out = append(c.out, '}')
	return c.close()
}

// sort rewrites the members, which end the output, in the order of their names.
func (c *canonicalizer) sort(members []writtenMember) {
	byName := func(a, b writtenMember) int { return strings.Compare(a.name, b.name) }
	if slices.IsSortedFunc(members, byName) {
		return
	}
	base := members[0].start
	c.unsorted = append(c.unsorted[:0], c.out[base:]...)
	c.out = c.out[:base]
	slices.SortFunc(members, byName)
	for i, m := range members {
		if i > 0 {
			c.out = append(c.out, ',')
		}
		c.out = append(c.out, c.unsorted[m.start-base:m.end-base]...)
	}
}
