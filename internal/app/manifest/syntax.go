package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/mcptools/mcp-tools/internal/app/utf8text"
)

const maxSize = 16 << 20

// readText reads a file of at most limit bytes.
func readText(path string, limit int) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return utf8text.Read(f, limit)
}

// readManifest returns the text of the report's file, or reports why not.
func readManifest(r *report) (text []byte, ok bool) {
	text, err := readText(r.path, maxSize)
	encoding, misencoded := errors.AsType[*utf8text.EncodingError](err)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err // The report names the file.
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.at(0, "no such file; run `mcp-tools init` to write one, or pass -f FILE or --demo")
	case errors.Is(err, utf8text.ErrTooLong):
		r.at(0, "a manifest is at most %d MiB", maxSize>>20)
	case misencoded:
		r.at(encoding.Line, "this is not UTF-8 text; save the file as UTF-8")
	case err != nil:
		r.at(0, "cannot read the manifest: %v", err)
	}
	return text, err == nil
}

// readDocument returns the one YAML document in the report's file, or nil after
// a mistake that leaves nothing to read.
func readDocument(r *report) *Node {
	text, ok := readManifest(r)
	if !ok {
		return nil
	}
	var documents []yaml.Node
	if err := yaml.Load(joinSurrogates(withoutJSONComments(text)), &documents, yaml.WithAllDocuments()); err != nil {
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
		return nil
	}
	if isClientConfig(root) {
		reportClientConfig(r)
		return nil
	}
	return root
}

// surrogatePair also matches an escaped backslash, so that the u after one begins no escape.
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

// invisible matches a control character, or a non-breaking space where YAML needs an ordinary one.
var invisible = regexp.MustCompile(`(?m)[\x01-\x08\x0e-\x1f\x7f-\x84\x86-\x9f]|^ *(-|(- +)?\w+:)?\x{a0}`)

// reportSyntax gives the library's message and a hint. It does not quote the line, which may hold a secret.
func reportSyntax(r *report, text string, err error) {
	if beginsAsJSON.MatchString(text) && clientKey.MatchString(text) {
		reportClientConfig(r)
		return
	}
	// The library gives a later line for these, or none.
	if at := invisible.FindStringIndex(text); at != nil {
		character, _ := utf8.DecodeLastRuneInString(text[:at[1]])
		r.at(1+strings.Count(text[:at[0]], "\n"),
			"not valid YAML: %U is a non-breaking space or a control character; replace it with a space", character)
		return
	}
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		r.at(0, "not valid YAML: %v", err)
		return
	}
	lines := strings.Split(strings.TrimRight(text, "\r\n"), "\n")
	line := max(1, min(failure.Mark.Line, len(lines)))
	hint := `indent with spaces, not tabs; close each quote and bracket; remove any Markdown fences; ` +
		`and put a value in straight quotes if it has ": ", a {{placeholder}}, a ${VARIABLE} or a leading *`
	if strings.Contains(failure.Message, "escape") || strings.Contains(failure.Message, "hexadecimal") {
		hint = `a backslash inside "…" starts an escape; write \\ for a backslash, and an emoji as itself`
	}
	if slashComment.MatchString(strings.Join(lines[max(0, line-2):line], "\n")) {
		hint = "a comment begins with #, not with // or /*"
	}
	// An open quote or bracket, or a key without its colon, is noticed only further on.
	begun := failure.ContextMark.Line
	leftOpen := !strings.Contains(failure.ContextMsg, "block") && !strings.Contains(failure.Message, "tab")
	if leftOpen && begun > 0 && begun < line && !strings.Contains(lines[line-1], "{{") {
		line = begun
	}
	r.at(line, "not valid YAML: %s; %s", failure.Message, hint)
}
