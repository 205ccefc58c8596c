// Package argtext reads a call's arguments as people give them on a command line.
package argtext

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/utf8text"
)

// most is past the limit on arguments, so that the executor is the one to name it.
const most = 5 << 20

// Read returns the JSON in arg or, if that is "-", on stdin.
func Read(arg string, stdin io.Reader) (json.RawMessage, error) {
	source := stdin
	if arg != "-" {
		source = strings.NewReader(arg)
	}
	text, err := utf8text.Read(source, most)
	if err != nil && !errors.Is(err, utf8text.ErrTooLong) {
		return nil, fmt.Errorf("read the arguments: %w", err)
	}
	return bytes.TrimSpace(text), nil
}

// Hint names the likely cause of text not being JSON, or is "" if it is JSON
// or is past a limit.
func Hint(text []byte) string {
	var value json.RawMessage
	syntax, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &value))
	switch {
	case !broken || len(text) == 0 || len(text) >= most || strings.Contains(syntax.Error(), "max depth"):
		return ""
	case bytes.HasPrefix(text, []byte("```")):
		return "Remove the Markdown fences around the arguments."
	case bytes.ContainsAny(text, "“”‘’"):
		return `The arguments have typographic quotes; JSON needs straight ones: {"name": "value"}.`
	case !bytes.ContainsAny(text, `{"`):
		return `The arguments are one JSON object, such as '{"name": "value"}'. To read a file, write: - < FILE`
	case !bytes.Contains(text, []byte(`"`)):
		return `JSON needs double quotes, as in '{"name": "value"}'. ` +
			`If your shell strips them, pass - and send the JSON on stdin.`
	}
	line := 1 + bytes.Count(text[:min(int(syntax.Offset), len(text))], []byte("\n"))
	return fmt.Sprintf("The arguments are not JSON: line %d: %v. "+
		"JSON has no comments, trailing commas or single quotes.", line, syntax)
}
