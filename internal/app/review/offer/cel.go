package offer

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file writes names and values into conditions.

var (
	identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// keywords cannot follow a dot.
	keywords = []string{"true", "false", "null", "in"}
	// shortNumber is sure to be in the range of CEL's own literals.
	shortNumber = regexp.MustCompile(`^-?\d{1,18}(\.\d{1,18})?$`)
)

// field returns the expression for an argument.
func (s subject) field(name string) string {
	_, isDeclared := s.shape.Property(name)
	if isDeclared && identifier.MatchString(name) && !slices.Contains(keywords, name) {
		return "args." + name
	}
	return "args[" + literal(name) + "]"
}

// literal returns an expression that equals a decoded JSON value exactly.
func literal(value any) string {
	switch value := value.(type) {
	case string:
		return strconv.Quote(value) // CEL has each of the escapes that Go writes for valid UTF-8.
	case bool:
		return strconv.FormatBool(value)
	case json.Number:
		if shortNumber.MatchString(value.String()) {
			return value.String()
		}
		return "double(" + literal(value.String()) + ")" // That of package policy does not round.
	case []any:
		return listLiteral(value)
	case map[string]any:
		var entries []string
		for _, key := range slices.Sorted(maps.Keys(value)) {
			entries = append(entries, literal(key)+": "+literal(value[key]))
		}
		return "{" + strings.Join(entries, ", ") + "}"
	}
	return "null"
}

func listLiteral[T any](values []T) string {
	items := make([]string, len(values))
	for i, value := range values {
		items[i] = literal(value)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// onlyKeys returns the condition that an object has no keys but these.
func onlyKeys(object string, keys []string) string {
	return fmt.Sprintf("%s.all(key, key in %s)", object, listLiteral(keys))
}
