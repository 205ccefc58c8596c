package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSize = 16 << 20

// read returns the bytes of the report's file, or reports why not.
func read(r *report) (data []byte, ok bool) {
	f, err := os.Open(r.path)
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, maxSize+1))
	}
	var failure *fs.PathError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.at(0, "no such file; run `mcp-tools init` to write one, or pass -f FILE or --demo")
	case errors.As(err, &failure):
		r.at(0, "cannot read the manifest: %v", failure.Err)
	case err != nil:
		r.at(0, "cannot read the manifest: %v", err)
	case len(data) > maxSize:
		r.at(0, "a manifest is at most %d MiB", maxSize>>20)
	default:
		return data, true
	}
	return nil, false
}

// document returns the one YAML document in data, or nil after a mistake that
// leaves nothing to read.
func document(r *report, data []byte) *Node {
	text, ok := decodeText(r, data)
	if !ok {
		return nil
	}
	var documents []yaml.Node
	if err := yaml.Load(joinSurrogates(text), &documents, yaml.WithAllDocuments()); err != nil {
		reportSyntax(r, string(text), err)
		return nil
	}
	var root *Node
	resolver := resolver{report: r, anchors: map[*yaml.Node]anchored{}}
	for _, d := range documents {
		switch {
		case len(d.Content) == 0 || d.Content[0].Tag == "!!null":
		case root != nil:
			r.at(d.Line, "a second YAML document begins here; remove the --- and merge the two")
		default:
			root = resolver.resolve(d.Content[0])
		}
	}
	if root == nil {
		r.at(0, "the manifest is empty; declare `tools` or `servers` (`mcp-tools init` writes an example)")
	}
	return root
}

// toUTF8 follows a byte order mark, and guesses nothing.
func toUTF8(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(textunicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	return text, err
}

// decodeText names the line of a bad character, which the YAML library cannot.
func decodeText(r *report, data []byte) (text []byte, ok bool) {
	text, err := toUTF8(data)
	if err != nil {
		r.at(0, "cannot decode the file: %v; save it as UTF-8", err)
		return nil, false
	}
	for rest, line := text, 1; len(rest) > 0; {
		c, size := utf8.DecodeRune(rest)
		switch rest = rest[size:]; {
		case c == '\n':
			line++
		case c == 0 || c == utf8.RuneError && size == 1:
			r.at(line, "this is not UTF-8 text; save the file as UTF-8")
			return nil, false
		case unicode.IsControl(c) && !unicode.IsSpace(c):
			r.at(line, "remove the control character %U", c)
			return nil, false
		}
	}
	return text, true
}

var surrogatePair = regexp.MustCompile(`\\\\|\\u[dD][89abAB]..\\u[dD]...`)

// joinSurrogates rewrites the one thing in JSON that YAML refuses: a character
// escaped in two halves, as Python's json.dump writes an emoji.
func joinSurrogates(text []byte) []byte {
	if !bytes.Contains(text, []byte(`\u`)) || !json.Valid(text) {
		return text
	}
	return surrogatePair.ReplaceAllFunc(text, func(escape []byte) []byte {
		var character string
		if string(escape) == `\\` || json.Unmarshal([]byte(`"`+string(escape)+`"`), &character) != nil {
			return escape
		}
		return []byte(character)
	})
}

// slips are the usual causes of a syntax error, known by the line's text and
// by what the parser says.
var slips = []struct{ line, complaint, advice string }{
	{`^ *\t`, ``, "indent with spaces, not tabs"},
	{"^```", ``, "remove the Markdown fences around the manifest"},
	{`[:,\[-] *[“”‘’„]`, ``, `use straight quotes (" or ')`},
	{`\\`, `escape|hexadecimal`, `a backslash inside "…" starts an escape; use '…' or write \\`},
	{`\*`, `anchor|alphabetic`, `YAML reads a leading * as an alias; put a pattern in quotes, as in "*_file", or define the anchor above`},
	{`(^|[:,\[-])[^"']*\{\{`, `expected`, `put a value that has a placeholder in quotes, as in "--name={{name}}"`},
	{`(^|[:,\[-])[^"']*\$\{`, `expected`, `inside [ ] or { }, put a value that has a variable in quotes, as in "${NAME}"`},
	{`: .*:( |$)`, `mapping values`, `put a value that contains ": " in quotes`},
	{``, `mapping values|expected key|expected '-'|expected ':'`, "check the indentation and the quotes, here and on the line above"},
	{``, `cannot start any token`, "put the value in quotes"},
	{``, `end of stream|expected ','`, "close the quote or bracket, or put the value in quotes"},
}

var noBreakSpace = regexp.MustCompile(`(?m)^ *(-|(- +)?\w+:)?\x{a0}`)

// reportSyntax does not quote the line, which may hold a secret.
func reportSyntax(r *report, text string, err error) {
	// The parser stumbles only lines after one of these.
	if at := noBreakSpace.FindStringIndex(text); at != nil {
		r.at(1+strings.Count(text[:at[0]], "\n"), "not valid YAML: replace the non-breaking spaces with ordinary ones")
		return
	}
	var failure *yaml.LoadError
	if !errors.As(err, &failure) {
		r.at(0, "not valid YAML: %v", err)
		return
	}
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
	line, message := failure.Mark.Line, "not valid YAML: "+failure.Message
	// An open quote or bracket, or a key without its colon, is noticed only further on.
	if begun := failure.ContextMark.Line; begun > 0 && begun < line && !strings.Contains(failure.Message, "tab") {
		if !strings.Contains(failure.ContextMsg, "block") && (line > len(lines) || !strings.Contains(lines[line-1], "{{")) {
			line = begun
		}
	}
	line = max(1, min(line, len(lines)))
	for _, slip := range slips {
		if regexp.MustCompile(slip.line).MatchString(lines[line-1]) && regexp.MustCompile(slip.complaint).MatchString(failure.Message) {
			message += "; " + slip.advice
			break
		}
	}
	r.at(line, "%s", message)
}
