// Package redact removes sensitive text from what leaves the process: values
// known to be secret ([Values]), and text that looks like a certain kind of
// data ([Kinds]).
package redact

import (
	"fmt"
	"io"
	"regexp"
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
	v := newValues(secrets)
	return func(text string) string { return mask(text, v.find(text)) }
}

type values struct {
	secrets []string
	// clues has, for each secret, a part of it that is in all its spellings.
	clues    []string
	patterns []func() *regexp.Regexp
}

func newValues(secrets []string) *values {
	v := &values{}
	for _, secret := range secrets {
		if secret != "" {
			v.secrets = append(v.secrets, secret)
			v.secrets = append(v.secrets, tellingLines(secret)...)
		}
	}
	for _, secret := range v.secrets {
		v.clues = append(v.clues, longestUnescaped(secret))
		v.patterns = append(v.patterns, sync.OnceValue(func() *regexp.Regexp {
			return regexp.MustCompile(spellings(secret))
		}))
	}
	return v
}

func (v *values) find(text string) []span {
	var spans []span
	for i, clue := range v.clues {
		// Nearly all text is free of secrets, and is spared the slower search.
		if strings.Contains(text, clue) {
			spans = append(spans, find(v.patterns[i](), text, nil)...)
		}
	}
	return spans
}

// tellingLines returns the lines of a secret of several that are secrets by themselves, for output that shows only
// some of them, or numbers or indents them. Short lines with spaces are structure, such as a key's header.
func tellingLines(secret string) []string {
	if !strings.Contains(secret, "\n") {
		return nil
	}
	var lines []string
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		if len(line) >= 48 || (len(line) >= 12 && !strings.Contains(line, " ")) {
			lines = append(lines, line)
		}
	}
	return lines
}

// Writer returns a writer that passes each write through mask. It does not find
// a secret that is split between two writes; put a [Stream] before it for that.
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
