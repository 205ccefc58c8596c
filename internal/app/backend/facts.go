package backend

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// facts are what a setting may say of the call itself, by the name that stands in a parameter's place.
var facts = map[string]func(registry.Call) string{
	"call.id":          func(c registry.Call) string { return c.ID },
	"call.caller":      func(c registry.Call) string { return c.Caller },
	"call.run":         func(c registry.Call) string { return c.RunID },
	"call.approved_by": ApprovedBy,
}

// factPrefix begins the name of each fact.
const factPrefix = "call."

// IsFact reports whether a placeholder's name is that of a fact about the call.
func IsFact(name string) bool { return facts[name] != nil }

// ApprovedBy names those who approved a call. It is empty if the call needed no approval.
func ApprovedBy(c registry.Call) string { return strings.Join(c.ApprovedBy, ", ") }

// unmadeCall stands for the call while its arguments are checked, which is before anybody approves it.
var unmadeCall = registry.Call{ID: "id", Caller: "caller", RunID: "run", ApprovedBy: []string{"reviewer"}}

// withFacts adds the named facts to args.Values. An empty one is absent. An argument of the same
// name is dropped, or a model could say who approved its call.
func withFacts(args schema.Arguments, names []string, call registry.Call) schema.Arguments {
	if len(names) == 0 {
		return args
	}
	values := make(map[string]any, len(args.Values)+len(names))
	maps.Copy(values, args.Values)
	for _, name := range names {
		delete(values, name)
		if fact := facts[name](call); fact != "" {
			values[name] = fact
		}
	}
	args.Values = values
	return args
}

func factNames() []string { return slices.Sorted(maps.Keys(facts)) }
