package document

import (
	"encoding/json"
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"
)

// maxAliasedBytes bounds what aliases add to a file, since each can double the last.
const maxAliasedBytes = MaxBytes

// A yamlReader turns the YAML library's nodes into ours.
type yamlReader struct {
	file *file
	// anchors holds each anchored value that has been read to its end.
	anchors map[*yaml.Node]measured
	aliased int
}

// A measured node has the size, roughly, and the depth that it would have were its aliases written out.
type measured struct {
	*Node
	size, depth int
}

func readYAML(f *file, text []byte) (*Node, error) {
	var all []yaml.Node
	err := yaml.Load(text, &all, yaml.WithAllDocuments())
	if failure, ok := errors.AsType[*yaml.LoadError](err); ok {
		return nil, f.refuse(int32(max(1, failure.Mark.Line)), "not valid YAML: %s", failure.Message)
	}
	if err != nil {
		return nil, f.refuse(0, "not valid YAML: %v", err)
	}
	var root *yaml.Node
	for _, d := range all {
		switch {
		case len(d.Content) == 0 || d.Content[0].Tag == "!!null":
		case root != nil:
			return nil, f.refuse(int32(d.Line), "a second YAML document begins here; give each its own file")
		default:
			root = d.Content[0]
		}
	}
	if root == nil {
		return nil, f.refuse(0, "the file is empty")
	}
	r := &yamlReader{file: f, anchors: map[*yaml.Node]measured{}}
	value, err := r.value(root)
	return value.Node, err
}

func (r *yamlReader) value(y *yaml.Node) (measured, error) {
	if y.Kind == yaml.AliasNode {
		return r.alias(y)
	}
	const bytesOfPunctuation = 8
	m := measured{Node: &Node{file: r.file, line: int32(y.Line)}, size: len(y.Value) + bytesOfPunctuation}
	children := make([]*Node, len(y.Content))
	for i, item := range y.Content {
		child, err := r.value(item)
		if err != nil {
			return measured{}, err
		}
		children[i], m.size, m.depth = child.Node, m.size+child.size, max(m.depth, child.depth+1)
	}
	if m.depth > maxDepth {
		return measured{}, r.file.tooDeep(m.line)
	}
	switch y.Kind {
	case yaml.SequenceNode:
		m.kind, m.members = Array, NewArray(children...).members
	case yaml.MappingNode:
		m.kind = Object
		fillMapping(m.Node, y, children)
	default:
		m.kind, m.text = scalar(y)
	}
	if y.Anchor != "" {
		r.anchors[y] = m
	}
	return m, nil
}

func (r *yamlReader) alias(y *yaml.Node) (measured, error) {
	target, complete := r.anchors[y.Alias]
	r.aliased += target.size
	switch {
	case !complete:
		return target, r.file.refuse(int32(y.Line), "*%s stands inside the value that it refers to; use $ref", y.Value)
	case r.aliased > maxAliasedBytes:
		return target, r.file.refuse(int32(y.Line), "aliases expand to more than %d MiB", maxAliasedBytes>>20)
	}
	return target, nil
}

// fillMapping takes keys as text, so that an unquoted 200 is "200". children are keys and values in turn.
func fillMapping(n *Node, y *yaml.Node, children []*Node) {
	var merged []*Node
	for i := 0; i < len(children); i += 2 {
		key, value := y.Content[i], children[i+1]
		switch {
		case key.Tag == "!!merge" && value.Is(Array):
			merged = append(merged, value.Items()...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case key.Kind == yaml.AliasNode:
			n.Set(key.Alias.Value, value)
		default:
			n.Set(key.Value, value)
		}
	}
	for _, source := range merged {
		for name, value := range source.Members() {
			if n.Get(name) == nil {
				n.Set(name, value)
			}
		}
	}
}

// scalar reads as OpenAPI asks: only what JSON would write is a number, so 007, dates and NO stay text.
func scalar(y *yaml.Node) (Kind, string) {
	lower := strings.ToLower(y.Value)
	switch {
	case y.Tag == "!!null":
		return Null, ""
	case y.Tag == "!!bool" && (lower == "true" || lower == "false"):
		return Bool, lower
	case (y.Tag == "!!int" || y.Tag == "!!float") && isJSONNumber(y.Value):
		return Number, y.Value
	}
	return String, y.Value
}

func isJSONNumber(text string) bool {
	return strings.IndexAny(text, "-0123456789") == 0 && json.Valid([]byte(text))
}
