// Package glob matches tool names as guards, limits, rules and identities all must: alike.
package glob

import (
	"path"
	"slices"
)

// Any reports whether name fits one of the [path.Match] patterns. A malformed
// pattern fits nothing.
func Any(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name)
		return ok
	})
}
