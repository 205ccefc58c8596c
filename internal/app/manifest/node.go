package manifest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// A Node is a value in the manifest, with its aliases and merge keys resolved.
// Declarations keep theirs, so that a later stage can say where a mistake is.
type Node struct {
	line int
	kind kind
	// text is a scalar as it was written, so 1.10 and 007 stay what they are.
	text string
	// bare says that a scalar had no quotes, and may be other than a string.
	bare bool
	// items are a list's elements or a mapping's values; keys are in step with the latter.
	keys, items []*Node
	// aliased says that an alias refers to this value.
	aliased bool
	// faulty says that a mistake has been reported here. What follows from it is not news.
	faulty bool
}

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

// At follows keys and list indexes as far as they lead.
func (n *Node) At(path ...string) *Node {
	for _, step := range path {
		next := n.Get(step)
		if i, err := strconv.Atoi(step); err == nil && n.kind == list && i >= 0 && i < len(n.items) {
			next = n.items[i]
		}
		if next == nil {
			break
		}
		n = next
	}
	return n
}

// Faulty reports whether reading n, or anything in it, met a mistake.
func (n *Node) Faulty() bool {
	return n.faulty || slices.ContainsFunc(n.keys, (*Node).Faulty) || slices.ContainsFunc(n.items, (*Node).Faulty)
}

// IsMapping reports whether n has keys and values.
func (n *Node) IsMapping() bool { return n.kind == mapping }

// Line is where n begins.
func (n *Node) Line() int { return n.line }

// Text is a scalar as it was written.
func (n *Node) Text() string { return n.text }

// Get returns the value of a mapping's key, or nil.
func (n *Node) Get(key string) *Node {
	if i := slices.IndexFunc(n.keys, func(k *Node) bool { return k.text == key }); i >= 0 {
		return n.items[i]
	}
	return nil
}

func (n *Node) add(key, value *Node) {
	n.keys, n.items = append(n.keys, key), append(n.items, value)
}

// maxAliased bounds the bytes that aliases may add, since each can double the last.
const maxAliased = 2 * maxSize

// A resolver turns the YAML library's nodes into ours.
type resolver struct {
	*report
	// anchors holds each anchored value that has been read to its end.
	anchors map[*yaml.Node]anchored
	// size is roughly that of the text so far, were its aliases written out.
	size, aliased int
}

type anchored struct {
	node *Node
	size int
}

func (r *resolver) resolve(y *yaml.Node) *Node {
	if y.Kind == yaml.AliasNode {
		return r.alias(y)
	}
	before := r.size
	r.size += len(y.Value) + 8
	n := &Node{line: y.Line, text: y.Value}
	switch {
	case isTagged(y):
		r.Errorf(n, "YAML reads a leading ! as a tag; put the whole value in quotes")
	case isBarePlaceholder(y):
		r.Errorf(n, `YAML reads {{%s}} as a mapping; put it in quotes: "{{%[1]s}}"`, y.Content[0].Content[0].Value)
	case y.Kind == yaml.SequenceNode:
		n.kind = list
		for _, item := range y.Content {
			n.items = append(n.items, r.resolve(item))
		}
	case y.Kind == yaml.MappingNode:
		r.mapping(n, y)
	case y.Tag != "!!null":
		n.kind, n.bare = scalar, y.Style == 0
	}
	if y.Anchor != "" {
		r.anchors[y] = anchored{n, r.size - before}
	}
	return n
}

// isTagged finds the tags that would silently eat the start of a condition such
// as !args.dry_run.
func isTagged(y *yaml.Node) bool {
	if y.Style&yaml.TaggedStyle != 0 {
		return y.Tag != "!!str"
	}
	return y.Tag == "!"
}

func isBarePlaceholder(y *yaml.Node) bool {
	return y.Kind == yaml.MappingNode && len(y.Content) == 2 &&
		y.Content[0].Kind == yaml.MappingNode && len(y.Content[0].Content) == 2
}

func (r *resolver) alias(y *yaml.Node) *Node {
	target, complete := r.anchors[y.Alias]
	refused := &Node{line: y.Line, faulty: true}
	switch {
	case !complete:
		r.at(y.Line, "*%s stands inside the value that it refers to", y.Value)
		return refused
	case r.aliased > maxAliased:
		return refused
	}
	r.size += target.size
	r.aliased += target.size
	if r.aliased > maxAliased {
		r.at(y.Line, "aliases expand to more than %d MiB; use fewer inside other anchors", maxAliased>>20)
		return refused
	}
	target.node.aliased = true
	return target.node
}

func (r *resolver) mapping(n *Node, y *yaml.Node) {
	n.kind = mapping
	var merged []*Node
	seen := map[string]*Node{}
	for i := 0; i < len(y.Content); i += 2 {
		key, value := r.resolve(y.Content[i]), r.resolve(y.Content[i+1])
		switch first := seen[key.text]; {
		case y.Content[i].Tag == "!!merge" && value.kind == list:
			merged = append(merged, value.items...)
		case y.Content[i].Tag == "!!merge":
			merged = append(merged, value)
		case key.kind > scalar || key.faulty:
			r.Errorf(key, "a key must be text")
		case first != nil:
			r.at(key.line, "%q is already set on line %d; keep one", key.text, first.line)
		default:
			seen[key.text] = key
			n.add(key, value)
		}
	}
	for _, source := range merged {
		if source.kind != mapping {
			r.Errorf(source, "<< takes a mapping or a list of mappings, as in <<: *defaults")
		}
		for i, key := range source.keys {
			if seen[key.text] == nil {
				seen[key.text] = key
				n.add(key, source.items[i])
			}
		}
	}
}

var smartlyQuoted = regexp.MustCompile(`^[“”‘’„].*[“”‘’]$`)

// boolean also reads yes, no, on and off, as most people's YAML does.
func (n *Node) boolean() (value, ok bool) {
	switch strings.ToLower(n.text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}
