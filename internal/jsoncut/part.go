package jsoncut

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// maxDepth is how deep a cut may lie. Each level reads its part of the value again.
const maxDepth = 16

// A Part is a stretch of a value, within the arrays and objects that lead to it.
type Part struct {
	// Value is nil if nothing fits.
	Value json.RawMessage
	// Cuts have paths within the whole value. Each comes before those that lie inside it.
	Cuts []Cut
	// More says that something is left out, and Next is then the offset of the part that begins with it.
	// Next is no further than this part's own offset if what comes there is too long and cannot be cut.
	More bool
	Next int
}

// PartAt returns as much of value, which is compact JSON, as fits in most bytes, from offset on. The part at 0 is
// what [Shorten] gives. An offset is a place in value, except that in a string it counts bytes without escapes.
func PartAt(value json.RawMessage, offset, most int) Part {
	c := cutter{offset: offset}
	kept, cuts := c.shorten(node{value: value}, most)
	return Part{Value: kept, Cuts: cuts, More: c.stopped, Next: c.next}
}

// A cutter makes one part.
type cutter struct {
	offset int
	// stopped says that the part is full, and next is where.
	stopped bool
	next    int
}

func (c *cutter) stop(at int) { c.stopped, c.next = true, at }

// A node is a value within the whole one.
type node struct {
	value []byte
	// at is where it begins in the whole value.
	at   int
	path string
}

func (n node) child(c child) node {
	return node{value: n.value[c.start:c.end], at: n.at + c.start, path: c.path(n.path)}
}

func (c *cutter) shorten(n node, most int) ([]byte, []Cut) {
	// Part of a number is another number.
	divisible := len(n.value) > 0 && strings.IndexByte(`"[{`, n.value[0]) >= 0
	divisible = divisible && strings.Count(n.path, "/") <= maxDepth
	begun := c.offset > n.at
	switch {
	case len(n.value) <= most && (!begun || !divisible):
		return n.value, nil
	case most < len("[]") || !divisible:
		return nil, nil
	case n.value[0] == '"':
		return c.shortenString(n, most)
	case n.value[0] == '{' && c.offset == 0:
		return c.shortenLargest(n, most)
	}
	return c.keepInOrder(n, most)
}

func (c *cutter) shortenString(n node, most int) ([]byte, []Cut) {
	var text string
	_ = json.Unmarshal(n.value, &text) // The value is valid.
	from := len(Prefix(text, c.offset-n.at))
	kept := QuotedPrefix(text[from:], most)
	if len(kept) == len(text) {
		return plainjson.Quote(text), nil // It was long only for its needless escapes.
	}
	if end := from + len(kept); end < len(text) {
		c.stop(n.at + end)
	}
	return plainjson.Quote(kept), []Cut{{Path: n.path, Unit: "bytes", From: from, Shown: len(kept), Total: len(text)}}
}

// shortenLargest keeps the small members of an object, wherever they stand.
func (c *cutter) shortenLargest(n node, most int) ([]byte, []Cut) {
	var largest child
	for member := range children(n.value) {
		if member.size() > largest.size() {
			largest = member
		}
	}
	others := len(n.value) - largest.size()
	if others > most/2 {
		return c.keepInOrder(n, most)
	}
	part, cuts := c.shorten(n.child(largest), most-others)
	if part == nil {
		return c.keepInOrder(n, most)
	}
	return bytes.Join([][]byte{n.value[:largest.start], part, n.value[largest.end:]}, nil), cuts
}

// keepInOrder keeps the children of an array or an object from the offset on, until one does not fit.
func (c *cutter) keepInOrder(n node, most int) ([]byte, []Cut) {
	isObject := n.value[0] == '{'
	cut := Cut{Path: n.path, Unit: "items"}
	if isObject {
		cut.Unit = "members"
	}
	kept := []byte{n.value[0]}
	var inner []Cut
	for member := range children(n.value) {
		cut.Total++
		if n.at+member.end <= c.offset {
			cut.From++
			continue
		}
		if c.stopped {
			continue
		}
		commaAndKey := n.value[member.previousEnd:member.start]
		if cut.Shown == 0 {
			commaAndKey = bytes.TrimPrefix(commaAndKey, []byte(","))
		}
		used := len(kept) + len(commaAndKey)
		room := most - used - len("]")
		var part []byte
		var cuts []Cut
		if member.size() <= room || cut.Shown == 0 || isObject && used < most/2 {
			part, cuts = c.shorten(n.child(member), room)
		}
		if part == nil {
			c.stop(n.at + member.previousEnd)
			continue
		}
		kept = append(append(kept, commaAndKey...), part...)
		inner = append(inner, cuts...)
		cut.Shown++
	}
	kept = append(kept, n.value[len(n.value)-1])
	if cut.Shown == cut.Total {
		return kept, inner
	}
	return kept, append([]Cut{cut}, inner...)
}
