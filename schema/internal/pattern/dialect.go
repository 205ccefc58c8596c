package pattern

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
)

// A schema's pattern should be ECMA-262, but a server writes it in the dialect of
// its own language. The dialects mostly differ in what they refuse, so one
// spelling can serve them all.

// token splits an expression into escapes, class openers, counted repeats,
// Python's names and characters.
var token = regexp.MustCompile(`(?s)\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|` +
	`\\u[[:xdigit:]]{4}|\\x[[:xdigit:]]{2}|\\[upP]\{[^}]*\}|\\.|\[\^?|\{\d*,?\d*\}|\(\?P<|\(\?P=\w+\)|.`)

// rewrite replaces each token by what change returns for it.
func rewrite(source string, change func(t, previous string, inClass bool) string) string {
	var out strings.Builder
	previous, inClass := "", false
	for _, t := range token.FindAllString(source, -1) {
		inClass = t[0] == '[' || inClass && t != "]"
		out.WriteString(change(t, previous, inClass))
		previous = t
	}
	return out.String()
}

// unify respells what one of the two engines lacks, or would misread.
func unify(t, previous string, inClass bool) string {
	switch {
	case strings.HasPrefix(t, `\p{`), strings.HasPrefix(t, `\P{`):
		return property(t, inClass)
	case strings.Count(t, `\u`) == 2 && t[2] != '{': // a surrogate pair
		return string(utf16.DecodeRune(hexRune(t[2:6]), hexRune(t[8:])))
	case inClass:
		return t
	case t == `\Z`:
		return "$"
	case t == "(?P<":
		return "(?<"
	case strings.HasPrefix(t, "(?P="):
		return `\k<` + strings.TrimSuffix(t[len("(?P="):], ")") + ">"
	case strings.HasPrefix(t, "{,"):
		return "{0" + t[1:]
	case t == "+" && previous != "" && isRepeat(previous):
		return "" // A possessive repeat is read as a greedy one.
	}
	return t
}

func hexRune(digits string) rune {
	n, _ := strconv.ParseInt(digits, 16, 32) // The callers' digits are hexadecimal.
	return rune(n)
}

// spaces is what \s means in ECMA-262; in RE2 it is ASCII only.
const spaces = `\t-\r\p{Zs}\x{2028}\x{2029}\x{FEFF}`

// toRE2 respells the parts of ECMA-262 that RE2 writes differently.
func toRE2(t, _ string, inClass bool) string {
	switch {
	case strings.HasPrefix(t, `\u`) && len(t) > 2:
		return `\x{` + strings.Trim(t[2:], "{}") + "}"
	case t == `\s` && inClass:
		return `\s` + spaces + `\s` // Class escapes at the ends keep a neighbouring dash literal.
	case t == `\s`:
		return "[" + spaces + "]"
	case t == `\S` && !inClass:
		return "[^" + spaces + "]"
	}
	return t
}
