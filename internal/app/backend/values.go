package backend

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/manifest/placeholder"
	"github.com/mcptools/mcp-tools/internal/plainjson"
	"github.com/mcptools/mcp-tools/schema"
)

// Text spells an argument's value: a string as it is, anything else as JSON.
func Text(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case json.Number:
		return value.String()
	}
	data, _ := plainjson.Marshal(value) // It was read from JSON.
	return string(data)
}

// Fill returns t with the text of each argument, passed through escape unless
// that is nil. It reports false if an argument is absent or null.
func Fill(t placeholder.Template, args schema.Arguments, escape func(string) string) (string, bool) {
	return t.Fill(func(name string) (string, bool) {
		value := args.Values[name]
		if value == nil {
			return "", false
		}
		if escape == nil {
			return Text(value), true
		}
		return escape(Text(value)), true
	})
}

// Spread returns the items of the array whose placeholder is the whole of t,
// less any that are null. It reports false for any other template.
func Spread(t placeholder.Template, args schema.Arguments) ([]any, bool) {
	name, sole := t.Sole()
	items, isArray := args.Values[name].([]any)
	if !sole || !isArray {
		return nil, false
	}
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool { return item == nil }), true
}

// Refusals collects what is wrong with a call's arguments, for [Runner.Check].
type Refusals []string

// Add records, once, a problem with the named arguments. It must not echo their values.
func (r *Refusals) Add(names []string, problem string) {
	if text := strings.Join(names, ", ") + ": " + problem; !slices.Contains(*r, text) {
		*r = append(*r, text)
	}
}

// Err lists the problems. It is nil if there are none.
func (r Refusals) Err() error {
	if len(r) == 0 {
		return nil
	}
	return errors.New(strings.Join(r, "; "))
}
