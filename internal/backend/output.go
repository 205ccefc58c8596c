package backend

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/internal/jsoncut"
	"github.com/mcptools/mcp-tools/registry"
)

// DefaultMaxOutput is how many bytes of output are kept when settings name no limit.
const DefaultMaxOutput = 1 << 20

// ExcerptSize is how many bytes of output an error message quotes.
const ExcerptSize = 4 << 10

// An Output keeps the beginning of what is written to it and discards the rest.
type Output struct {
	limit     int
	kept      []byte
	truncated bool
}

// NewOutput returns an Output that keeps limit bytes, or [DefaultMaxOutput] for 0.
func NewOutput(limit int) *Output { return &Output{limit: cmp.Or(limit, DefaultMaxOutput)} }

// ReadOutput reads r no further than it takes to fill an Output of the given limit.
func ReadOutput(r io.Reader, limit int) (*Output, error) {
	o := NewOutput(limit)
	_, err := io.Copy(o, io.LimitReader(r, int64(o.limit)+1))
	return o, err
}

// Write never fails, so that a program is not stopped for printing too much.
func (o *Output) Write(p []byte) (int, error) {
	n := min(len(p), o.limit-len(o.kept))
	o.kept = append(o.kept, p[:n]...)
	o.truncated = o.truncated || n < len(p)
	return len(p), nil
}

// Result reads the output: one JSON object or array is that value, and anything
// else is text. The beginning of such a value is JSON too, and is marked as
// truncated. Bytes that are not UTF-8 become U+FFFD.
func (o *Output) Result() registry.Result {
	text := o.text()
	value := strings.TrimPrefix(text, "\uFEFF")
	if o.truncated {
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
	return registry.Result{Text: text, Truncated: o.truncated}
}

// Excerpt returns the beginning of the output, for an error message.
func (o *Output) Excerpt() string {
	text := strings.TrimSpace(o.text())
	if len(text) <= ExcerptSize && !o.truncated {
		return text
	}
	text = text[:min(len(text), ExcerptSize)]
	// Redaction would not know half a secret, so the word that was cut goes.
	if i := strings.LastIndexAny(text, " \t\r\n\""); i > 0 {
		text = text[:i]
	}
	return strings.ToValidUTF8(text, "") + " …"
}

func (o *Output) text() string {
	kept := o.kept
	if o.truncated {
		kept = withoutCutRune(kept)
	}
	return strings.ToValidUTF8(string(kept), "\uFFFD")
}

func withoutCutRune(p []byte) []byte {
	for i := len(p) - 1; i >= max(0, len(p)-utf8.UTFMax); i-- {
		if utf8.RuneStart(p[i]) && !utf8.FullRune(p[i:]) {
			return p[:i]
		}
	}
	return p
}
