package httpcall

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/schema"
)

// fixedArguments are arguments that the manifest gives, and a model cannot.
type fixedArguments map[string]json.RawMessage

// addTo returns args with the fixed ones.
func (f fixedArguments) addTo(args schema.Arguments, refusals *backend.Refusals) schema.Arguments {
	if len(f) == 0 {
		return args
	}
	values, members := make(map[string]any, len(args.Values)+len(f)), plainjson.Members(args.JSON)
	maps.Copy(values, args.Values)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if _, given := values[name]; given {
			refuseFixed(name, refusals)
		}
		values[name] = decode(f[name])
		if values[name] != nil {
			members = append(members, plainjson.Member{Key: name, Value: f[name]})
		}
	}
	return schema.Arguments{Values: values, JSON: object(members)}
}

// checkWithin refuses a value that has a fixed key, or a list whose items do.
func (f fixedArguments) checkWithin(value any, refusals *backend.Refusals) {
	items, _ := value.([]any)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		hasName := func(value any) bool {
			members, _ := value.(map[string]any)
			_, given := members[name]
			return given
		}
		if hasName(value) || slices.ContainsFunc(items, hasName) {
			refuseFixed(name, refusals)
		}
	}
}

func refuseFixed(name string, refusals *backend.Refusals) {
	refusals.Add([]string{name}, "is set by this tool; leave it out")
}

func (f fixedArguments) without(names []string) fixedArguments {
	rest := maps.Clone(f)
	maps.DeleteFunc(rest, func(name string, _ json.RawMessage) bool { return slices.Contains(names, name) })
	return rest
}
