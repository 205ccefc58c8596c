package normal

import "github.com/mcptools/mcp-tools/schema/internal/jsonvalue"

// Types is a set of JSON Schema types.
type Types uint8

// The types. Number includes Integer, so that sets intersect as the types do.
const (
	String Types = 1 << iota
	Integer
	fraction
	Boolean
	Array
	Object
	Null

	Number = Integer | fraction
	Any    = String | Number | Boolean | Array | Object | Null
)

var typeNames = []struct {
	types        Types
	name, phrase string
}{
	{String, "string", "a string"},
	{Number, "number", "a number"},
	{Integer, "integer", "an integer"},
	{Boolean, "boolean", "a boolean"},
	{Array, "array", "an array"},
	{Object, "object", "an object"},
	{Null, "null", "null"},
}

// Has reports whether the sets overlap.
func (t Types) Has(other Types) bool { return t&other != 0 }

// Split returns the set's types one by one, with null last.
func (t Types) Split() []Types {
	if t.Has(fraction) {
		t |= Number
	}
	var each []Types
	for _, entry := range typeNames {
		if t&entry.types == entry.types {
			each = append(each, entry.types)
			t &^= entry.types
		}
	}
	return each
}

// Name is the JSON Schema name of a single type.
func (t Types) Name() string {
	name, _ := t.words()
	return name
}

func (t Types) words() (name, phrase string) {
	for _, entry := range typeNames {
		if entry.types == t {
			return entry.name, entry.phrase
		}
	}
	return "", ""
}

// TypeOf is the narrowest type of a value: 1.0 is an integer.
func TypeOf(v *jsonvalue.Value) Types {
	if v.IsInteger() {
		return Integer
	}
	return [...]Types{
		jsonvalue.Null: Null, jsonvalue.Bool: Boolean, jsonvalue.Number: fraction,
		jsonvalue.String: String, jsonvalue.Array: Array, jsonvalue.Object: Object,
	}[v.Kind]
}
