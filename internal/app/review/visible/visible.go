// Package visible rewrites untrusted text so that a person sees all of it and a
// terminal obeys none of it. Control characters, bidirectional marks and
// characters that draw nothing become \u escapes.
package visible

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Text returns s on one line, with what is hidden in it escaped.
func Text(s string) string { return escape(s, false) }

// Lines returns the lines of s, each escaped as by [Text] but with its tabs.
func Lines(s string) []string {
	lines := strings.Split(strings.TrimSuffix(s, "\n"), "\n")
	for i, line := range lines {
		parts := strings.Split(line, "\t")
		for j, part := range parts {
			parts[j] = Text(part)
		}
		lines[i] = strings.Join(parts, "\t")
	}
	return lines
}

// JSON returns data, compact and with what is hidden in it escaped. The value,
// its digits and the order of its keys are unchanged.
func JSON(data []byte) string {
	var compact bytes.Buffer
	if json.Compact(&compact, data) != nil {
		return Text(string(data))
	}
	return Text(compact.String())
}

// IndentedJSON is [JSON] with one value a line.
func IndentedJSON(data []byte) string {
	var indented bytes.Buffer
	if json.Indent(&indented, bytes.TrimSpace(data), "", "  ") != nil {
		return Text(string(data))
	}
	return escape(indented.String(), true)
}

// Cut returns at most n characters of s. The last is an ellipsis if any are missing.
func Cut(s string, n int) string {
	last, count := 0, 0
	for i := range s {
		count++
		if count > n {
			return s[:last] + "…"
		}
		last = i
	}
	return s
}

func escape(s string, keepLines bool) string {
	var out strings.Builder
	for _, r := range s {
		switch {
		case !hidden(r), r == '\n' && keepLines:
			out.WriteRune(r)
		case r == '\n':
			out.WriteString(`\n`)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		}
	}
	return out.String()
}

func hidden(r rune) bool {
	const brailleBlank = '\u2800'
	return !unicode.IsPrint(r) || r == brailleBlank ||
		r > unicode.MaxASCII && unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Caller words who made a call. The label of its worker is in quotes, because it is only the caller's claim.
func Caller(name, agent string) string {
	if agent == "" {
		return name
	}
	return name + " as " + strconv.Quote(agent)
}
