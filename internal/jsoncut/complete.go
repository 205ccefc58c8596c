package jsoncut

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
)

// An open is an array or an object whose end has not been read.
type open struct {
	closer byte
	// end is where its last whole child ends, or where its first would begin.
	end      int
	hasChild bool
	// awaitsValue says that a key has been read, and its value has not.
	awaitsValue bool
}

// Complete makes compact JSON of the beginning of an array or an object. It returns nil if beginning is anything
// else, such as text or a line of JSON that another follows.
//
// An array that has whole items loses the unfinished one. Otherwise, all that was read is kept, including the
// beginning of a string, but never that of a number or of a key.
func Complete(beginning []byte) json.RawMessage {
	stack, unread, ok := readOpen(beginning)
	if !ok {
		return nil
	}
	var unfinished []byte
	list := slices.IndexFunc(stack, func(o open) bool { return o.closer == ']' && o.hasChild })
	if list >= 0 {
		stack = stack[:list+1]
	} else if last := stack[len(stack)-1]; last.closer == ']' || last.awaitsValue {
		unfinished = closeString(beginning[unread:])
	}

	kept := slices.Clone(beginning[:stack[len(stack)-1].end])
	if unfinished != nil {
		kept = slices.Concat(beginning[:unread], unfinished)
	}
	for _, o := range slices.Backward(stack) {
		kept = append(kept, o.closer)
	}
	var compact bytes.Buffer
	if json.Compact(&compact, kept) != nil {
		return nil
	}
	return compact.Bytes()
}

// readOpen returns what is open at the end of beginning, outermost first, and where its last whole token ends.
func readOpen(beginning []byte) (stack []open, unread int, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(beginning))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			ranOut := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
			return stack, unread, ranOut && len(stack) > 0
		}
		end := int(decoder.InputOffset())
		if _, isNumber := token.(json.Number); isNumber && end == len(beginning) {
			return stack, unread, len(stack) > 0 // More digits may follow.
		}
		unread = end

		switch token {
		case json.Delim('['):
			stack = append(stack, open{closer: ']', end: end})
			continue
		case json.Delim('{'):
			stack = append(stack, open{closer: '}', end: end})
			continue
		case json.Delim(']'), json.Delim('}'):
			stack = stack[:len(stack)-1]
		}
		if len(stack) == 0 {
			return nil, 0, false
		}
		parent := &stack[len(stack)-1]
		if parent.closer == '}' && !parent.awaitsValue {
			parent.awaitsValue = true
		} else {
			*parent = open{closer: parent.closer, end: end, hasChild: true}
		}
	}
}

// closeString ends the string that rest begins, after any colon. It returns nil if rest begins no string.
func closeString(rest []byte) []byte {
	start := bytes.IndexByte(rest, '"')
	if start < 0 {
		return nil
	}
	// The end may be in the middle of an escape, of which \uXXXX is the longest.
	for end := len(rest); end > max(start, len(rest)-len(`\uXXXX`)); end-- {
		closed := slices.Concat(rest[:end], []byte(`"`))
		if json.Valid(closed[start:]) {
			return closed
		}
	}
	return nil
}
