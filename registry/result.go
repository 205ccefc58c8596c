package registry

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// A Result is a tool's answer: text or a JSON value, and any media.
type Result struct {
	// Text is the answer, unless JSON is set.
	Text string `json:"text,omitempty"`
	// JSON is the answer as a JSON value.
	JSON json.RawMessage `json:"json,omitempty"`
	// Media follows the answer, for clients that can show it. CAMEL cannot.
	Media []Media `json:"media,omitempty"`
	// Truncated says that Text or JSON is only the beginning of the tool's output. A tool that stops early
	// sets it, with JSON that is still valid, such as an array of the first rows. The executor tells the model.
	Truncated bool `json:"truncated,omitempty"`
	// Note is a remark that follows the answer and leaves its shape alone. CAMEL does not read it.
	Note string `json:"note,omitempty"`
}

// Media is an image, a sound or a file.
type Media struct {
	// MIMEType is the type of Data, such as "image/png".
	MIMEType string `json:"mime_type"`
	Data     []byte `json:"data"`
	// URI names a file. Leave it empty for an image or a sound.
	URI string `json:"uri,omitempty"`
}

// IsText reports whether the media is a file of text, which is redacted like any other text.
func (m Media) IsText() bool {
	base, _, _ := strings.Cut(m.MIMEType, ";")
	textual := base == "" || strings.HasPrefix(base, "text/") ||
		strings.HasSuffix(base, "json") || strings.HasSuffix(base, "xml")
	return m.URI != "" && textual && utf8.Valid(m.Data)
}

// Text returns a result that is text.
func Text(text string) Result { return Result{Text: text} }

// JSON returns a result that is v, marshalled.
func JSON(v any) (Result, error) {
	data, err := plainjson.Marshal(v)
	if err != nil {
		return Result{}, fmt.Errorf("encode the result: %w", err)
	}
	return Result{JSON: data}, nil
}

// String returns the answer as a model reads it.
func (r Result) String() string {
	if r.JSON != nil {
		return string(r.JSON)
	}
	return r.Text
}

// ErrOutcomeUnknown is for a handler to return, or wrap, if its tool started and its end cannot be
// learnt. A confirmed call is then not repeated until a reviewer has cleared it.
var ErrOutcomeUnknown = errors.New("the tool's end is not known")

// A ToolError is a tool's own, deliberate refusal. The model sees its message,
// and the call is not retried, unless [RetryAfter] has marked it.
type ToolError struct{ Message string }

func (e *ToolError) Error() string { return e.Message }

// Errorf returns a [ToolError]. Say what the model should do next.
func Errorf(format string, args ...any) error {
	return &ToolError{Message: fmt.Sprintf(format, args...)}
}
