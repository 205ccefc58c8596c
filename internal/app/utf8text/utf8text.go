// Package utf8text turns the bytes of a file that a person saved into text.
package utf8text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLong is the error for text that goes on past its limit.
var ErrTooLong = errors.New("the text is too long")

// An EncodingError names the first line that is not UTF-8 text.
type EncodingError struct{ Line int }

func (e *EncodingError) Error() string { return fmt.Sprintf("line %d is not UTF-8 text", e.Line) }

// Read returns the text in r, which is UTF-8 unless a byte order mark says
// otherwise. With [ErrTooLong] it returns the first limit bytes, unchecked.
func Read(r io.Reader, limit int) ([]byte, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(text) > limit {
		return text[:limit], ErrTooLong
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		// No text has a NUL, and SQLite would silently stop reading at one.
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, &EncodingError{Line: number}
		}
	}
	return text, nil
}
