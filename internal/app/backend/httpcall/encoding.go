package httpcall

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// The media types of forms.
const (
	FormType      = "application/x-www-form-urlencoded"
	MultipartType = "multipart/form-data"
)

// An Encoding says how the JSON value that is a request's body is sent. The zero Encoding sends it as it is.
type Encoding struct {
	// MediaType is that of a form, whose fields are the value's members. With any other type, the value is
	// the whole content: a string, or a file.
	MediaType string `json:"media_type,omitempty"`
	// Styles are those of a form's fields. A field that has none repeats its key for a list of
	// scalars, and is otherwise nested in brackets.
	Styles map[string]Style `json:"styles,omitempty"`
	// Files are the fields of a multipart form that are a file or a list of files, each with its default type.
	Files map[string]string `json:"files,omitempty"`
}

func (e Encoding) isJSON() bool { return e.MediaType == "" }

// encode returns the content of a request, and its type.
func (e Encoding) encode(value json.RawMessage, refusals *backend.Refusals) (content []byte, contentType string) {
	switch e.MediaType {
	case "":
		return value, "application/json"
	case FormType:
		return e.encodeForm(value, refusals), FormType
	case MultipartType:
		return e.encodeMultipart(value, refusals)
	}
	if text, isText := decode(value).(string); isText {
		return []byte(text), e.MediaType
	}
	upload, err := readUpload(value, e.MediaType)
	if err != nil {
		refusals.Add([]string{"body"}, err.Error())
	}
	return upload.content, upload.contentType
}

func (e Encoding) encodeForm(value json.RawMessage, refusals *backend.Refusals) []byte {
	var encoded []string
	for _, m := range plainjson.Members(value) {
		style, fields := e.fields(m, refusals)
		for _, f := range fields {
			encoded = append(encoded, escape(f.key)+"="+style.join(f, escape))
		}
	}
	return []byte(strings.Join(encoded, "&"))
}

// fields returns what one member of a form's value becomes.
func (e Encoding) fields(m plainjson.Member, refusals *backend.Refusals) (Style, []field) {
	value := decode(m.Value)
	style, hasStyle := e.Styles[m.Key]
	list, isList := value.([]any)
	isFlatList := isList && !slices.ContainsFunc(list, isContainer)
	if !hasStyle && !isFlatList {
		style = Style{Layout: Brackets}
	}
	fields, err := style.fields(m.Key, value)
	if err != nil {
		refusals.Add([]string{m.Key}, err.Error())
	}
	isTaken := func(f field) bool {
		_, declared := e.Styles[f.key]
		return declared && f.key != m.Key
	}
	if slices.ContainsFunc(fields, isTaken) {
		refusals.Add([]string{m.Key}, "must not have a key that is the name of another field")
	}
	return style, fields
}

func decode(valid json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(valid))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // It is valid.
	return value
}
