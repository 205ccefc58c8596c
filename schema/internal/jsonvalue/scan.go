package jsonvalue

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Every float64 fits these bounds, and exact arithmetic within them is cheap.
const (
	maxNumberLength = 1000
	maxExponent     = 1000
)

// SyntaxError says why a text was refused, without quoting it.
type SyntaxError struct {
	// Path leads to the value at fault: a string for a key, an int for an index.
	Path    []any
	Message string
}

func syntaxErrorf(format string, args ...any) *SyntaxError {
	return &SyntaxError{Message: fmt.Sprintf(format, args...)}
}

// under places the error inside a container's member.
func (e *SyntaxError) under(step any) *SyntaxError {
	e.Path = append([]any{step}, e.Path...)
	return e
}

// scanner adds this package's limits and wording to jsontext, which knows the grammar.
type scanner struct {
	decoder  jsontext.Decoder
	buffer   bytes.Buffer
	text     string // what is being read, so that a string without escapes needs no copy
	maxDepth int
	counts   map[int]int // how many members each long container has, by the offset after its bracket
}

// Half a surrogate pair is the only invalid UTF-8 that is left after start. It gets
// past the decoder so that unquote can name it.
var decoderOptions = []jsontext.Options{jsontext.AllowInvalidUTF8(true)}

func (s *scanner) start(data []byte, maxDepth int) *SyntaxError {
	if !utf8.Valid(data) {
		return &SyntaxError{Message: "is not valid UTF-8"}
	}
	s.text = string(data)
	s.maxDepth = maxDepth
	s.buffer = *bytes.NewBuffer(data) // The decoder reads a bytes.Buffer in place.
	s.decoder.Reset(&s.buffer, decoderOptions...)
	if len(data) > longText {
		s.counts = countMembers(s.text, maxDepth)
	}
	return nil
}

// offset is where the last token ended.
func (s *scanner) offset() int { return int(s.decoder.InputOffset()) }

// finish checks that nothing follows the value.
func (s *scanner) finish() *SyntaxError {
	rest := strings.TrimLeft(s.text[s.offset():], " \t\r\n")
	if rest == "" {
		return nil
	}
	at := len(s.text) - len(rest)
	return syntaxErrorf("is not valid JSON: expected the end of the text at byte %d", at)
}

// atContainer reports whether an array or an object is next.
func (s *scanner) atContainer() bool {
	next := s.decoder.PeekKind()
	return next == '[' || next == '{'
}

// open reads the bracket that starts a container.
func (s *scanner) open() (Kind, *SyntaxError) {
	bracket, err := s.decoder.ReadToken()
	switch {
	case err != nil:
		return 0, s.explain(err)
	case s.decoder.StackDepth() > s.maxDepth:
		return 0, syntaxErrorf("is nested more than %d levels deep", s.maxDepth)
	case bracket.Kind() == '{':
		return Object, nil
	}
	return Array, nil
}

// more reports whether the open container has a further member.
func (s *scanner) more() bool {
	next := s.decoder.PeekKind()
	return next != ']' && next != '}'
}

// close reads the bracket that ends a container.
func (s *scanner) close() *SyntaxError {
	if _, err := s.decoder.ReadToken(); err != nil {
		return s.explain(err)
	}
	return nil
}

// literal reads a key or a scalar, as it is written.
func (s *scanner) literal() (string, *SyntaxError) {
	written, err := s.decoder.ReadValue()
	if err != nil {
		return "", s.explain(err)
	}
	end := s.offset()
	return s.text[end-len(written) : end], nil
}

// key reads the name of an object's next member.
func (s *scanner) key() (string, *SyntaxError) {
	quoted, err := s.literal()
	if err != nil {
		return "", err
	}
	return unquote(quoted)
}

// explain rewords the decoder's error, which may quote the text.
func (s *scanner) explain(err error) *SyntaxError {
	syntactic, located := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !located || errors.Is(err, io.ErrUnexpectedEOF):
		return syntaxErrorf("is not valid JSON: it ends too soon, at byte %d", len(s.text))
	case errors.Is(err, jsontext.ErrDuplicateName):
		return &SyntaxError{Path: []any{syntactic.JSONPointer.LastToken()}, Message: "is a duplicate key: give it once"}
	}
	return syntaxErrorf("is not valid JSON: unexpected character at byte %d", syntactic.ByteOffset)
}

// scalar reads a value that is no container.
func (s *scanner) scalar() (v Value, literal string, err *SyntaxError) {
	literal, err = s.literal()
	if err != nil {
		return Value{}, "", err
	}
	switch literal[0] {
	case '"':
		content, err := unquote(literal)
		return Value{Kind: String, Text: content}, literal, err
	case 't', 'f':
		return Value{Kind: Bool, Text: literal}, literal, nil
	case 'n':
		return Value{Kind: Null, Text: literal}, literal, nil
	}
	return Value{Kind: Number, Text: literal}, literal, checkNumber(literal)
}

func unquote(quoted string) (string, *SyntaxError) {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1], nil
	}
	content, err := jsontext.AppendUnquote(nil, quoted)
	if err != nil {
		return "", &SyntaxError{Message: "is not valid Unicode: it has half of a surrogate pair"}
	}
	return string(content), nil
}

func checkNumber(literal string) *SyntaxError {
	if e := strings.IndexAny(literal, "eE"); e >= 0 {
		exponent, err := strconv.Atoi(literal[e+1:])
		if err != nil || exponent > maxExponent || exponent < -maxExponent {
			return syntaxErrorf("is a number whose exponent is past the limit of ±%d", maxExponent)
		}
	}
	if len(literal) > maxNumberLength {
		return syntaxErrorf("is a number of more than %d characters", maxNumberLength)
	}
	return nil
}
