package httpcall

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// A Style says how a list or an object is spelled where only text can stand. With the zero Style, a list
// repeats its key where there is a key, and any other list or object is JSON.
type Style struct {
	Layout Layout `json:"layout,omitempty"`
	// Explode gives each item a key of its own.
	Explode bool `json:"explode,omitempty"`
}

// A Layout is one of OpenAPI's styles.
type Layout string

// The layouts, with what each makes of the list [1, 2] that is named id.
const (
	Commas     Layout = "commas" // id=1,2
	Spaces     Layout = "spaces" // id=1%202
	Tabs       Layout = "tabs"   // id=1%092
	Pipes      Layout = "pipes"  // id=1|2
	Brackets   Layout = "deep"   // id[0]=1&id[1]=2
	Label      Layout = "label"  // .1,2
	Matrix     Layout = "matrix" // ;id=1,2
	WholeValue Layout = "json"   // id=[1,2]
)

// A field is a key and its text, neither of them escaped.
type field struct {
	key string
	// pieces are joined by the style's delimiter.
	pieces []string
	isJSON bool
}

func (s Style) delimiter() string {
	switch s.Layout {
	case Spaces:
		return " "
	case Tabs:
		return "\t"
	case Pipes:
		return "|"
	}
	return ","
}

// fields spells a value under a key, as in a query or a form. Null has no spelling, and is left out.
func (s Style) fields(key string, value any) ([]field, error) {
	list, isList := value.([]any)
	object, isObject := value.(map[string]any)
	var fields []field
	switch {
	case value == nil:
	case s.Layout == WholeValue:
		text, _ := plainjson.Marshal(value) // It was read from JSON.
		fields = []field{{key: key, pieces: []string{string(text)}, isJSON: true}}
	case s.Layout == Brackets:
		return nestedFields(key, value)
	case isList && (s.Explode || s.Layout == ""):
		for _, item := range list {
			fields = appendField(fields, key, item)
		}
	case isObject && s.Explode:
		for _, name := range slices.Sorted(maps.Keys(object)) {
			fields = appendField(fields, name, object[name])
		}
	case s.Layout == "" || !isList && !isObject:
		fields = appendField(fields, key, value)
	default:
		return s.delimitedField(key, value)
	}
	return fields, nil
}

func appendField(fields []field, key string, value any) []field {
	if value == nil {
		return fields
	}
	return append(fields, field{key: key, pieces: []string{backend.Text(value)}, isJSON: isContainer(value)})
}

func isContainer(value any) bool {
	switch value.(type) {
	case []any, map[string]any:
		return true
	}
	return false
}

// delimitedField holds all the items of a list, or the keys and values of an object in turn.
func (s Style) delimitedField(key string, container any) ([]field, error) {
	exploded, _ := Style{Layout: Commas, Explode: true}.fields(key, container) // Only delimiters can fail.
	_, isObject := container.(map[string]any)
	joined := field{key: key}
	for _, f := range exploded {
		if isObject {
			joined.pieces = append(joined.pieces, f.key)
		}
		joined.pieces = append(joined.pieces, f.pieces...)
	}
	if len(joined.pieces) == 0 {
		return nil, nil
	}
	return []field{joined}, refuseDelimiter(joined.pieces, s.delimiter())
}

// refuseDelimiter is needed although the items are escaped, because most servers unescape before they split.
func refuseDelimiter(items []string, delimiter string) error {
	if slices.ContainsFunc(items, func(item string) bool { return strings.Contains(item, delimiter) }) {
		return fmt.Errorf("no item may contain %q, which separates the items when they are sent", delimiter)
	}
	return nil
}

// nestedFields spells a value as a[b][0]=c.
func nestedFields(key string, value any) (fields []field, err error) {
	add := func(step string, inner any) {
		if strings.ContainsAny(step, "[]") {
			err = errors.New("no key may contain [ or ], which mark the keys when they are sent")
		}
		if err == nil {
			var more []field
			more, err = nestedFields(key+"["+step+"]", inner)
			fields = append(fields, more...)
		}
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			add(strconv.Itoa(i), item)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			add(name, value[name])
		}
	default:
		fields = appendField(nil, key, value)
	}
	return fields, err
}

// join returns a field's text, with each piece passed through escape.
func (s Style) join(f field, escape func(string) string) string {
	delimiter := s.delimiter()
	if delimiter != "," {
		delimiter = escape(delimiter)
	}
	escaped := make([]string, len(f.pieces))
	for i, piece := range f.pieces {
		escaped[i] = escape(piece)
	}
	return strings.Join(escaped, delimiter)
}

// text spells a value where it has no key of its own: in a path or a header. name is for the Matrix layout.
func (s Style) text(name string, value any, escape func(string) string) (string, error) {
	if s.Layout == "" {
		return escape(backend.Text(value)), nil
	}
	fields, err := s.fields(name, value)
	if err != nil {
		return "", err
	}
	start, between := "", s.delimiter()
	switch s.Layout {
	case Label:
		start, between = ".", "."
	case Matrix:
		start, between = ";", ";"
	}
	_, isObject := value.(map[string]any)
	var items, plainItems []string
	for _, f := range fields {
		item := s.join(f, escape)
		if s.Layout == Matrix || isObject && s.Explode {
			item = escape(f.key) + "=" + item
		}
		items, plainItems = append(items, item), append(plainItems, f.pieces...)
	}
	if s.Explode && isContainer(value) {
		err = refuseDelimiter(plainItems, between)
	}
	return start + strings.Join(items, between), err
}

func unescaped(text string) string { return text }
