package document

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// A jsonReader makes nodes of JSON text, many times faster than the YAML library would.
type jsonReader struct {
	file    *file
	text    []byte
	decoder *jsontext.Decoder
	// line is the number of the line at the offset counted.
	line    int32
	counted int64
}

func readJSON(f *file, text []byte) (*Node, error) {
	// Real documents repeat keys, of which the last counts, and have half of an emoji in a description.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	r := &jsonReader{file: f, text: text, decoder: decoder, line: 1}
	root, err := r.value()
	if err != nil {
		return nil, err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, f.refuse(r.lineAt(decoder.InputOffset()), "not valid JSON: more follows the document's end")
	}
	return root, nil
}

func (r *jsonReader) value() (*Node, error) {
	token, err := r.token()
	if err != nil {
		return nil, err
	}
	n := &Node{file: r.file, line: r.lineAt(r.decoder.InputOffset())}
	switch token.Kind() {
	case 't', 'f':
		n.kind, n.text = Bool, token.String()
	case '0':
		n.kind, n.text = Number, token.String()
	case '"':
		n.kind, n.text = String, token.String()
	case '[':
		n.kind = Array
		return n, r.fill(n, ']')
	case '{':
		n.kind = Object
		return n, r.fill(n, '}')
	}
	return n, nil
}

func (r *jsonReader) fill(container *Node, end jsontext.Kind) error {
	if r.decoder.StackDepth() > maxDepth {
		return r.file.tooDeep(container.line)
	}
	for r.decoder.PeekKind() != end {
		if err := r.addMember(container); err != nil {
			return err
		}
	}
	_, err := r.token()
	return err
}

func (r *jsonReader) addMember(container *Node) error {
	if container.kind == Array {
		item, err := r.value()
		container.Append(item)
		return err
	}
	key, err := r.token()
	if err != nil {
		return err
	}
	name := key.String() // The next read overwrites the token.
	value, err := r.value()
	container.Set(name, value)
	return err
}

func (r *jsonReader) token() (jsontext.Token, error) {
	token, err := r.decoder.ReadToken()
	if err == nil {
		return token, nil
	}
	offset := r.decoder.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = syntax.ByteOffset, syntax.Err
	}
	return token, r.file.refuse(r.lineAt(offset), "not valid JSON at byte %d: %v", offset, err)
}

// lineAt counts on from the last offset that it was given.
func (r *jsonReader) lineAt(offset int64) int32 {
	offset = min(max(offset, r.counted), int64(len(r.text)))
	r.line += int32(bytes.Count(r.text[r.counted:offset], []byte("\n")))
	r.counted = offset
	return r.line
}
