package sqlquery

import (
	"slices"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/schema"
)

// A collection is an array or an object. Taken for one value, it equals nothing,
// so that NOT IN or <> would pick every row.

func isCollection(value any) bool {
	switch value.(type) {
	case []any, map[string]any:
		return true
	}
	return false
}

// onlyCollections reports whether every value of the shape, besides null, is a collection.
func onlyCollections(shape schema.Shape) bool {
	types := typesBesidesNull(shape)
	return len(types) > 0 && !slices.ContainsFunc(types, func(name string) bool {
		return name != "array" && name != "object"
	})
}

// mayBeCollection reports whether any value of the shape is a collection.
func mayBeCollection(shape schema.Shape) bool {
	types := shape.Types()
	return types == nil || slices.Contains(types, "array") || slices.Contains(types, "object")
}

func typesBesidesNull(shape schema.Shape) []string {
	return slices.DeleteFunc(slices.Clone(shape.Types()), func(name string) bool { return name == "null" })
}

// diagnoseCollection reports a parameter that is declared as a collection, and stands where none can be meant.
func diagnoseCollection(name string, where place, d *dialect, diags *backend.Diagnostics) {
	shape, _ := diags.Params.Property(name)
	if !onlyCollections(shape) {
		return
	}
	items, _ := shape.Items()
	switch {
	case where == wholeList && (soleType(shape) == "object" || onlyCollections(items)):
		diags.Addf(statementPath,
			"IN (:%s) takes a list of single values; declare an array of strings or numbers", name)
	case where == singleValue:
		diags.Addf(statementPath, ":%s is an array or an object, and stands where a single value belongs; "+
			"a list goes alone in the parentheses of IN, as in id IN (:%[1]s)", name)
	case where == listedAsJSON:
		diags.Warnf(statementPath, "json(:%s) is one item of the list of IN; "+
			"write IN (:%[1]s) to compare with its items, or = json(:%[1]s) if the text is meant", name)
	case where == compared && !d.postgres:
		diags.Warnf(statementPath, ":%s is compared as one JSON text; "+
			"write IN (:%[1]s) to compare with its items, or json(:%[1]s) if the text is meant", name)
	}
}

// checkCollections refuses what diagnoseCollection cannot foresee, because the schema allows more than one type.
func (s *statement) checkCollections(args schema.Arguments) error {
	var refusals backend.Refusals
	for _, b := range s.bindings {
		if b.list && slices.ContainsFunc(listItems(args.Values[b.name]), isCollection) {
			refusals.Add([]string{b.name}, "must be a list of single values, with no array or object in it")
		}
	}
	for _, name := range s.singleValues {
		if isCollection(args.Values[name]) {
			refusals.Add([]string{name}, "must be a single value, not an array or an object")
		}
	}
	return refusals.Err()
}

// declaresCollection reports whether the named parameter is declared as an array, or as an object.
func (s *statement) declaresCollection(name string) bool {
	return slices.ContainsFunc(s.bindings, func(b binding) bool {
		return b.name == name && (b.jsonType == "array" || b.jsonType == "object")
	})
}

// listItems returns what IN compares with. Any other value than an array is a
// list of one. So an absent list is (NULL), for which NOT IN picks no row.
func listItems(value any) []any {
	if items, isArray := value.([]any); isArray {
		return items
	}
	return []any{value}
}
