package backend

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/internal/jsoncut"
	"github.com/mcptools/mcp-tools/internal/redact"
	"github.com/mcptools/mcp-tools/registry"
)

// DefaultMaxOutput is how many bytes of output are kept when settings name no limit.
const DefaultMaxOutput = 1 << 20

// ExcerptSize is how many bytes of output an error message quotes.
const ExcerptSize = 4 << 10

// An Output keeps the beginning of what is written to it and discards the rest.
type Output struct {
	limit int
	// kept goes [redact.Margin] past the limit, to show whether a secret lies across it.
	kept []byte
}

// NewOutput returns an Output that keeps limit bytes, or [DefaultMaxOutput] for 0.
func NewOutput(limit int) *Output { return &Output{limit: cmp.Or(limit, DefaultMaxOutput)} }

// ReadOutput reads r no further than it takes to fill an Output of the given limit.
func ReadOutput(r io.Reader, limit int) (*Output, error) {
	o := NewOutput(limit)
	_, err := io.Copy(o, io.LimitReader(r, int64(o.limit)+redact.Margin))
	return o, err
}

// Write never fails, so that a program is not stopped for printing too much.
func (o *Output) Write(p []byte) (int, error) {
	room := o.limit + redact.Margin - len(o.kept)
	o.kept = append(o.kept, p[:min(len(p), room)]...)
	return len(p), nil
}

// Result reads the output: one JSON object or array is that value, and anything
// else is text. The beginning of such a value is JSON too, and is marked as
// truncated. Bytes that are not UTF-8 become U+FFFD.
func (o *Output) Result() registry.Result {
	text, truncated := o.head(o.limit)
	value := strings.TrimPrefix(text, "\uFEFF")
	if truncated {
		if beginning := jsoncut.Complete([]byte(value)); beginning != nil {
			return registry.Result{JSON: beginning, Truncated: true}
		}
	} else {
		value = strings.TrimSpace(value)
		var compact bytes.Buffer
		if strings.IndexAny(value, "{[") == 0 && json.Compact(&compact, []byte(value)) == nil {
			return registry.Result{JSON: compact.Bytes()}
		}
	}
	return registry.Result{Text: text, Truncated: truncated}
}

// Excerpt returns the beginning of the output, for an error message.
func (o *Output) Excerpt() string {
	text, truncated := o.head(min(o.limit, ExcerptSize))
	if truncated {
		return strings.TrimSpace(text) + " …"
	}
	return strings.TrimSpace(text)
}

// head returns up to most bytes as valid text, which holds no part of a secret without the rest.
func (o *Output) head(most int) (text string, truncated bool) {
	return strings.ToValidUTF8(redact.Head(string(o.kept), most), "\uFFFD"), len(o.kept) > most
}

// notUTF8Note comes before the text, where no cut can remove it.
const notUTF8Note = "[This output is not UTF-8. Each \uFFFD stands for bytes that could not be read.]\n"

// IsUTF8 reports whether the output can become text without losing a byte.
func (o *Output) IsUTF8() bool {
	end := min(len(o.kept), o.limit)
	for end > 0 && end < len(o.kept) && end > o.limit-utf8.UTFMax+1 && !utf8.RuneStart(o.kept[end]) {
		end-- // The limit is inside a character.
	}
	return utf8.Valid(o.kept[:end])
}

// NotedResult is [Output.Result], with a note before text in which bytes were replaced. Without it, a model
// that reads a file and writes it back would not know that it damages the file. JSON has no place for a note.
func (o *Output) NotedResult() registry.Result {
	result := o.Result()
	if result.JSON == nil && !o.IsUTF8() {
		result.Text = notUTF8Note + result.Text
	}
	return result
}
