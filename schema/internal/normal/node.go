package normal

import (
	"slices"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/pattern"
)

// Error is a mistake in a schema.
type Error struct {
	Pointer, Message string
}

// node is one schema as declared, in the vocabulary of draft 2020-12 and with its
// references resolved.
type node struct {
	Annotations
	Constraints
	id      int
	pointer string
	source  *jsonvalue.Value
	// constrains is false if the node only annotates or combines other nodes.
	constrains bool
	isRoot     bool
	// namesTypes is true if the node has a type, even a list of them all.
	namesTypes bool

	allOf      []*node // and references
	unions     []*union
	conditions []*condition

	properties        []named
	byName            map[string]*node
	required          []string
	patternProperties []patterned
	additional        *node
	unevaluated       *node
	names             *node

	prefix           []*node
	items            *node
	unevaluatedItems *node
	contains         *node
	containsCount    Range
}

type named struct {
	name string
	node *node
}

type patterned struct {
	pattern *pattern.Pattern
	node    *node
}

// union is an anyOf or a oneOf.
type union struct {
	options   []*node
	exclusive bool
	text      string
}

// condition is a Condition whose schemas are still nodes.
type condition struct {
	options               []*node
	count                 Range
	test, then, otherwise *node
	text                  string
}

func (u *union) asCondition() *condition {
	c := &condition{options: u.options, count: Range{1, Unbounded}, text: u.text}
	if u.exclusive {
		c.count.Max = 1
	}
	return c
}

// outcomes are the schemas that the condition may require a value to fit.
func (c *condition) outcomes() []*node {
	if c.options != nil && c.count.Max == 0 {
		return nil
	}
	return withoutNil(append([]*node{c.then, c.otherwise}, c.options...))
}

// combined lists the schemas that apply to the same value as n.
func (n *node) combined() []*node {
	all := slices.Clone(n.allOf)
	for _, u := range n.unions {
		all = append(all, u.options...)
	}
	for _, c := range n.conditions {
		all = append(append(all, c.options...), c.test, c.then, c.otherwise)
	}
	return withoutNil(all)
}

func withoutNil(nodes []*node) []*node {
	return slices.DeleteFunc(nodes, func(n *node) bool { return n == nil })
}

// findLoop returns a schema that applies itself to the very value that it is
// checking, which could never finish; nil if there is none.
func findLoop(nodes []*node) *node {
	const active, done = 1, 2
	state := make([]uint8, len(nodes))
	var visit func(*node) *node
	visit = func(n *node) *node {
		switch state[n.id] {
		case active:
			return n
		case done:
			return nil
		}
		state[n.id] = active
		for _, next := range n.combined() {
			if looping := visit(next); looping != nil {
				return looping
			}
		}
		state[n.id] = done
		return nil
	}
	for _, n := range nodes {
		if looping := visit(n); looping != nil {
			return looping
		}
	}
	return nil
}
