// Package jsoncut shortens JSON so that it stays JSON.
package jsoncut

import (
	"encoding/json"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// A Cut says that only a stretch of an array, an object or a string is there.
type Cut struct {
	// Path is a JSON Pointer to what was cut.
	Path string `json:"path"`
	// Unit is "items" for an array, "members" for an object, and "bytes" for a string.
	Unit string `json:"unit"`
	// From is how many come before those that are shown.
	From  int `json:"from,omitempty"`
	Shown int `json:"shown"`
	// Total is 0 if it is not known.
	Total int `json:"total,omitempty"`
}

// Shorten returns as much of value, which is compact JSON, as fits in most bytes, and the cuts that it made,
// outermost first. It returns nil if nothing fits.
//
// An array keeps its first items, whole. Only if the first alone is too long is that item shortened. An object
// keeps its small members, such as a count beside a list, and its largest is shortened.
func Shorten(value json.RawMessage, most int) (json.RawMessage, []Cut) {
	first := PartAt(value, 0, most)
	return first.Value, first.Cuts
}

// Prefix returns the longest beginning of text that has at most most bytes and ends between characters.
func Prefix(text string, most int) string {
	end := min(len(text), max(most, 0))
	for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// QuotedPrefix returns the longest [Prefix] of text that has at most most bytes as a JSON string.
func QuotedPrefix(text string, most int) string {
	tooLong := sort.Search(min(len(text), max(most, 0))+1, func(n int) bool {
		return len(plainjson.Quote(Prefix(text, n))) > most
	})
	return Prefix(text, tooLong-1)
}

// Has reports whether value, which is compact JSON, has something at path.
func Has(value json.RawMessage, path string) bool {
	if path == "" {
		return true
	}
	for c := range children(value) {
		rest, found := strings.CutPrefix(path, c.path(""))
		if found && (rest == "" || rest[0] == '/') {
			return Has(value[c.start:c.end], rest)
		}
	}
	return false
}

// Len returns the number of items of an array, or of members of an object.
func Len(value json.RawMessage) int {
	count := 0
	for range children(value) {
		count++
	}
	return count
}
