// Package document reads an API's description, in JSON or YAML, as a plain tree, and follows its references.
// It knows nothing of what the tree means.
package document

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A Kind is a JSON type.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// A Node is a JSON value. Its methods take nil for a value that is absent, and find nothing in a
// value of the wrong kind, since real documents have both everywhere.
type Node struct {
	kind Kind
	line int32
	// text is a string's content, or the literal of another scalar.
	text    string
	members []member
	// positions finds the members of a large object.
	positions map[string]int
	// file is nil for a node that was made here, and not read.
	file *file
}

// A member of an array has no name.
type member struct {
	name  string
	value *Node
}

// largeObject is the number of members from which a map finds one sooner than a search.
const largeObject = 32

// NewObject returns an empty object.
func NewObject() *Node { return &Node{kind: Object} }

// NewArray returns an array of the items.
func NewArray(items ...*Node) *Node {
	n := &Node{kind: Array}
	for _, item := range items {
		n.Append(item)
	}
	return n
}

// NewString returns a string.
func NewString(text string) *Node { return &Node{kind: String, text: text} }

// NewBool returns a boolean.
func NewBool(value bool) *Node { return &Node{kind: Bool, text: strconv.FormatBool(value)} }

// Is reports whether n is present, and of that kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.kind == kind }

// IsTrue also takes "true" in quotes.
func (n *Node) IsTrue() bool { return n.Text() == "true" }

// Text returns a string's content, or the literal of a number or a boolean. It is empty for anything else.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.text
}

// Len counts the members of an object, or the items of an array.
func (n *Node) Len() int {
	if n == nil {
		return 0
	}
	return len(n.members)
}

// Get returns an object's member, or nil.
func (n *Node) Get(name string) *Node {
	if i := n.position(name); i >= 0 {
		return n.members[i].value
	}
	return nil
}

func (n *Node) position(name string) int {
	switch {
	case !n.Is(Object):
		return -1
	case len(n.members) < largeObject:
		return slices.IndexFunc(n.members, func(m member) bool { return m.name == name })
	case n.positions == nil:
		n.positions = make(map[string]int, len(n.members))
		for i, m := range n.members {
			n.positions[m.name] = i
		}
	}
	if i, found := n.positions[name]; found {
		return i
	}
	return -1
}

// At returns the value at a JSON pointer, or nil.
func (n *Node) At(pointer string) *Node {
	for step := range jsontext.Pointer(pointer).Tokens() {
		index, err := strconv.Atoi(step)
		if n.Is(Array) && err == nil && index >= 0 && index < n.Len() {
			n = n.members[index].value
		} else {
			n = n.Get(step)
		}
	}
	return n
}

// Members visits an object's members in order.
func (n *Node) Members() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		if !n.Is(Object) {
			return
		}
		for _, m := range n.members {
			if !yield(m.name, m.value) {
				return
			}
		}
	}
}

// Items returns an array's items.
func (n *Node) Items() []*Node {
	if !n.Is(Array) {
		return nil
	}
	items := make([]*Node, len(n.members))
	for i, m := range n.members {
		items[i] = m.value
	}
	return items
}

// Texts returns the text of each item of an array, or that of a string.
func (n *Node) Texts() (texts []string) {
	if n.Is(String) {
		return []string{n.text}
	}
	for _, item := range n.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Set replaces an object's member or adds it, and returns the object.
func (n *Node) Set(name string, value *Node) *Node {
	if i := n.position(name); i >= 0 {
		n.members[i].value = value
		return n
	}
	if n.positions != nil {
		n.positions[name] = len(n.members)
	}
	n.members = append(n.members, member{name, value})
	return n
}

// Delete removes an object's member, if it is there.
func (n *Node) Delete(name string) {
	if i := n.position(name); i >= 0 {
		n.members, n.positions = slices.Delete(n.members, i, i+1), nil
	}
}

// Append adds an item to an array.
func (n *Node) Append(item *Node) { n.members = append(n.members, member{value: item}) }

// WasRead reports whether n is present, and stands in a file.
func (n *Node) WasRead() bool { return n != nil && n.file != nil }

// Place names the file and the line of a node, or else of the first node in it that has them.
func (n *Node) Place() string {
	if n.WasRead() {
		return fmt.Sprintf("%s:%d", n.file.name, n.line)
	}
	if n.Len() == 0 {
		return "the document"
	}
	return n.members[0].value.Place()
}

// JSON returns n as compact JSON.
func (n *Node) JSON() []byte { return n.appendJSON(nil) }

func (n *Node) appendJSON(out []byte) []byte {
	switch n.kind {
	case Null:
		return append(out, "null"...)
	case Bool, Number:
		return append(out, n.text...)
	case String:
		return appendQuoted(out, n.text)
	}
	brackets := "[]"
	if n.kind == Object {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, m := range n.members {
		if i > 0 {
			out = append(out, ',')
		}
		if n.kind == Object {
			out = append(appendQuoted(out, m.name), ':')
		}
		out = m.value.appendJSON(out)
	}
	return append(out, brackets[1])
}

func appendQuoted(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // It replaces what is not UTF-8, and then reports it.
	return out
}
