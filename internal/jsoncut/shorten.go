// Package jsoncut shortens JSON so that it stays JSON.
package jsoncut

import (
	"bytes"
	"encoding/json"
	"iter"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// maxDepth is how deep a cut may lie. Each level reads its part of the value again.
const maxDepth = 16

// A Cut says that only the beginning of an array, an object or a string is there.
type Cut struct {
	// Path is a JSON Pointer to what was cut.
	Path string `json:"path"`
	// Unit is "items" for an array, "members" for an object, and "bytes" for a string.
	Unit  string `json:"unit"`
	Shown int    `json:"shown"`
	// Total is 0 if it is not known.
	Total int `json:"total,omitempty"`
}

// Shorten returns as much of value, which is compact JSON, as fits in most bytes, and the cuts that it made,
// outermost first. It returns nil if nothing fits.
//
// An array keeps its first items, whole. Only if the first alone is too long is that item shortened. An object
// keeps its small members, such as a count beside a list, and its largest is shortened.
func Shorten(value json.RawMessage, most int) (json.RawMessage, []Cut) {
	return shorten(value, most, "")
}

func shorten(value []byte, most int, path string) ([]byte, []Cut) {
	switch {
	case len(value) <= most:
		return value, nil
	case most < len("[]") || strings.Count(path, "/") > maxDepth:
		return nil, nil
	case value[0] == '"':
		return shortenString(value, most, path)
	case value[0] == '[':
		return keepFirst(value, most, path)
	case value[0] == '{':
		return shortenObject(value, most, path)
	}
	return nil, nil // Part of a number is another number.
}

func shortenString(value []byte, most int, path string) ([]byte, []Cut) {
	var text string
	_ = json.Unmarshal(value, &text) // The value is valid.
	kept := QuotedPrefix(text, most)
	if len(kept) == len(text) {
		return plainjson.Quote(text), nil // It was long only for its needless escapes.
	}
	return plainjson.Quote(kept), []Cut{{Path: path, Unit: "bytes", Shown: len(kept), Total: len(text)}}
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

func shortenObject(value []byte, most int, path string) ([]byte, []Cut) {
	var largest child
	for member := range children(value) {
		if member.size() > largest.size() {
			largest = member
		}
	}
	others := len(value) - largest.size()
	if others > most/2 {
		return keepFirst(value, most, path)
	}
	part, cuts := shorten(value[largest.start:largest.end], most-others, largest.path(path))
	if part == nil {
		return keepFirst(value, most, path)
	}
	return bytes.Join([][]byte{value[:largest.start], part, value[largest.end:]}, nil), cuts
}

// keepFirst keeps the first children of an array or an object.
func keepFirst(value []byte, most int, path string) ([]byte, []Cut) {
	isObject := value[0] == '{'
	cut := Cut{Path: path, Unit: "items"}
	if isObject {
		cut.Unit = "members"
	}
	keptEnd := 1
	var next child // The first that does not fit.
	for c := range children(value) {
		if c.end < most {
			cut.Shown++
			keptEnd = c.end
		} else if cut.Total == cut.Shown {
			next = c
		}
		cut.Total++
	}

	var part []byte
	var inner []Cut
	if cut.Shown == 0 || (isObject && next.start < most/2) {
		part, inner = shorten(value[next.start:next.end], most-next.start-1, next.path(path))
	}
	if part != nil {
		cut.Shown++
		keptEnd = next.start
	}
	kept := bytes.Join([][]byte{value[:keptEnd], part, value[len(value)-1:]}, nil)
	if cut.Shown == cut.Total {
		return kept, inner
	}
	return kept, append([]Cut{cut}, inner...)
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

// A child is an item of an array or a member of an object. Its value is at [start:end] of its parent.
type child struct {
	name       string
	start, end int
}

func (c child) size() int { return c.end - c.start }

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func (c child) path(parent string) string { return parent + "/" + pointerEscapes.Replace(c.name) }

// children yields nothing for a value that is neither an array nor an object.
func children(value []byte) iter.Seq[child] {
	return func(yield func(child) bool) {
		decoder := json.NewDecoder(bytes.NewReader(value))
		opening, _ := decoder.Token()
		var raw json.RawMessage
		for index := 0; decoder.More(); index++ {
			name := strconv.Itoa(index)
			if opening == json.Delim('{') {
				key, _ := decoder.Token()
				name, _ = key.(string)
			}
			if decoder.Decode(&raw) != nil {
				return
			}
			end := int(decoder.InputOffset())
			if !yield(child{name: name, start: end - len(raw), end: end}) {
				return
			}
		}
	}
}
