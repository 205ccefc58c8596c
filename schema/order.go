package schema

import (
	"encoding/json"
	"slices"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
)

// InDeclaredOrder returns prepared arguments for a person to read, with their keys in the order of the
// schema. Preparing them again gives the same arguments, since a free-form object is left as it is.
func (s *Schema) InDeclaredOrder(prepared json.RawMessage) json.RawMessage {
	value, syntax := jsonvalue.Parse(prepared, maxArgumentDepth)
	if syntax != nil {
		return prepared
	}
	putInOrder([]*jsonvalue.Value{value}, s.Shape())
	return value.Append(make([]byte, 0, len(prepared)))
}

// putInOrder takes all the values of one shape at once, since a shape is costly to work out.
func putInOrder(values []*jsonvalue.Value, shape Shape) {
	var items []*jsonvalue.Value
	properties := map[string][]*jsonvalue.Value{}
	place := map[string]int{}
	for i, name := range shape.Names() {
		place[name] = i
	}
	for _, v := range values {
		if v.Kind == jsonvalue.Object && !shape.Open() {
			slices.SortStableFunc(v.Members, func(a, b jsonvalue.Member) int { return place[a.Name] - place[b.Name] })
		}
		for _, m := range v.Members {
			switch {
			case !m.Value.IsContainer():
			case v.Kind == jsonvalue.Array:
				items = append(items, m.Value)
			default:
				properties[m.Name] = append(properties[m.Name], m.Value)
			}
		}
	}
	for name, inner := range properties {
		if property, declared := shape.Property(name); declared {
			putInOrder(inner, property)
		}
	}
	if item, described := shape.Items(); described && len(items) > 0 {
		putInOrder(items, item)
	}
}
