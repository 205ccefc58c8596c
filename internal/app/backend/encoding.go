package backend

import (
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/registry"
)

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
