package jsonvalue

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Append adds v to dst as compact JSON, with no HTML escaping.
func (v *Value) Append(dst []byte) []byte { return v.encode(dst, false) }

// String returns v as compact JSON.
func (v *Value) String() string { return string(v.Append(nil)) }

// Canonical returns JSON that is the same for all equal values: keys are sorted,
// and a number has one spelling.
func (v *Value) Canonical() []byte { return v.encode(nil, true) }

// Equal reports whether two values are equal as JSON Schema defines it.
func Equal(a, b *Value) bool { return a == b || a.Key() == b.Key() }

// Key stands for a value in a map: equal values have equal keys.
type Key struct {
	kind Kind
	text string
}

// Key returns v's key.
func (v *Value) Key() Key {
	if v.Kind == Number && !isCanonicalInteger(v.Text) || v.IsContainer() {
		return Key{v.Kind, string(v.Canonical())}
	}
	return Key{v.Kind, v.Text}
}

// isCanonicalInteger is a quick test for the commonest numbers that need no respelling.
func isCanonicalInteger(text string) bool {
	return len(text) <= maxZeros && text != "-0" && isWhole(text)
}

// Length is the length of v as compact JSON, but for the escapes in strings.
func (v *Value) Length() int {
	const quotes, brackets = 2, 2
	switch {
	case v.Kind == String:
		return len(v.Text) + quotes
	case !v.IsContainer():
		return len(v.Text)
	}
	commas := max(0, len(v.Members)-1)
	length := brackets + commas
	for _, m := range v.Members {
		if v.Kind == Object {
			length += len(m.Name) + quotes + len(":")
		}
		length += m.Value.Length()
	}
	return length
}

// ByName orders members by their names.
func ByName(a, b Member) int { return strings.Compare(a.Name, b.Name) }

func (v *Value) encode(dst []byte, canonical bool) []byte {
	switch {
	case v.Kind == String:
		return appendString(dst, v.Text)
	case v.Kind == Number && canonical && !isCanonicalInteger(v.Text):
		return v.Decimal().append(dst)
	case !v.IsContainer():
		return append(dst, v.Text...)
	}
	brackets, members := "[]", v.Members
	if v.Kind == Object {
		brackets = "{}"
		if canonical && !slices.IsSortedFunc(members, ByName) {
			members = slices.SortedFunc(slices.Values(members), ByName)
		}
	}
	dst = append(dst, brackets[0])
	for i, m := range members {
		if i > 0 {
			dst = append(dst, ',')
		}
		if v.Kind == Object {
			dst = append(appendString(dst, m.Name), ':')
		}
		dst = m.Value.encode(dst, canonical)
	}
	return append(dst, brackets[1])
}

func appendString(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // It fails only on invalid UTF-8, which Parse refuses.
	return dst
}
