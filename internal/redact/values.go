// Package redact removes sensitive text from what leaves the process: values
// known to be secret ([Values]), and text that looks like a certain kind of
// data ([Kinds]).
package redact

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
)

// Mask stands in for what was removed.
const Mask = "[redacted]"

// Values returns a function that masks each secret, as it is and as it would
// be escaped in a URL, in JSON or in a log line. Encoders differ on which
// characters they escape, so each may be spelt either way.
func Values(secrets []string) func(string) string {
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return secret == "" })
	var clues []string
	for _, secret := range secrets {
		clues = append(clues, longestUnescaped(secret))
	}
	anySecret := sync.OnceValue(func() *regexp.Regexp {
		var patterns []string
		for _, secret := range secrets {
			patterns = append(patterns, spellings(secret))
		}
		re := regexp.MustCompile(strings.Join(patterns, "|"))
		re.Longest() // Or a secret that begins another would leave the other's end behind.
		return re
	})
	return func(text string) string {
		// Nearly all text is free of secrets, and is spared the slower search.
		if !slices.ContainsFunc(clues, func(clue string) bool { return strings.Contains(text, clue) }) {
			return text
		}
		return anySecret().ReplaceAllLiteralString(text, Mask)
	}
}

// Writer returns a writer that passes each write through mask. It does not find
// a secret that is split between two writes.
func Writer(out io.Writer, mask func(string) string) io.Writer { return &writer{out, mask} }

type writer struct {
	out  io.Writer
	mask func(string) string
}

func (w *writer) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.out, w.mask(string(p)))
	return len(p), err
}

func mayBeEscaped(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
}

// longestUnescaped returns a part of secret that every spelling of it holds.
func longestUnescaped(secret string) (longest string) {
	for part := range strings.FieldsFuncSeq(secret, mayBeEscaped) {
		if len(part) > len(longest) {
			longest = part
		}
	}
	return longest
}

// spellings returns a pattern for secret. A backslash may be doubled any number
// of times, as when JSON is quoted in JSON.
func spellings(secret string) string {
	var pattern strings.Builder
	for _, r := range secret {
		if !mayBeEscaped(r) {
			pattern.WriteRune(r)
			continue
		}
		var inURL, inJSON strings.Builder
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&inURL, "%%%02x", b)
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&inJSON, `\\+u%04x`, unit)
		}
		fmt.Fprintf(&pattern, `(?:\\*%s|(?i:%s|%s)`, regexp.QuoteMeta(string(r)), &inURL, &inJSON)
		if r == ' ' {
			pattern.WriteString(`|\+`)
		} else if !strconv.IsPrint(r) {
			pattern.WriteString(`|\\+` + strings.Trim(strconv.QuoteRune(r), `'\`))
		}
		pattern.WriteByte(')')
	}
	return pattern.String()
}
