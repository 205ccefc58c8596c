package jsonvalue

import (
	"encoding/json"

	"github.com/mcptools/mcp-tools/schema/internal/recent"
)

// Native returns v as encoding/json decodes it with UseNumber. Unless made is nil, what the tree
// shares may be one map or slice in the result too. The smallest Go map takes over 300 bytes.
func (v *Value) Native(made recent.Cache[*Value, any]) any {
	if known, ok := made[v]; ok {
		return known
	}
	var result any
	switch v.Kind {
	case Null:
		return nil
	case Bool:
		return v.IsTrue()
	case Number:
		result = json.Number(v.Text)
	case String:
		result = v.Text
	case Array:
		elements := make([]any, len(v.Members))
		for i, m := range v.Members {
			elements[i] = m.Value.Native(made)
		}
		result = elements
	case Object:
		members := make(map[string]any, len(v.Members))
		for _, m := range v.Members {
			members[m.Name] = m.Value.Native(made)
		}
		result = members
	}
	made.Put(v, result)
	return result
}
