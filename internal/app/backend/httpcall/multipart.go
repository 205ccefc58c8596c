package httpcall

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"mime/multipart"
	"net/textproto"
	"strings"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// An upload is a file whose content came in the arguments. Nothing is ever read from the disk.
type upload struct {
	filename, contentType string
	content               []byte
}

// uploadKeys are those of the JSON object that stands for an upload.
var uploadKeys = []string{"filename", "content_type", "text", "base64"}

func readUpload(value json.RawMessage, defaultType string) (upload, error) {
	members, _ := decode(value).(map[string]any)
	text := func(key string) string {
		if members[key] == nil {
			return ""
		}
		return backend.Text(members[key])
	}
	u := upload{filename: text("filename"), contentType: cmp.Or(text("content_type"), defaultType)}
	_, _, typeErr := mime.ParseMediaType(u.contentType)
	switch {
	case members["text"] == nil && members["base64"] == nil, text("text") != "" && text("base64") != "":
		return u, errors.New("give the file's content as either text or base64")
	case control.MatchString(u.filename) || strings.ContainsAny(u.filename, `/\`):
		return u, errors.New("the file's name must have no folder, and no control character")
	case typeErr != nil || control.MatchString(u.contentType) || !strings.Contains(u.contentType, "/"):
		return u, errors.New("the file's type must be a media type, such as image/png")
	case text("base64") == "":
		u.content = []byte(text("text"))
		return u, nil
	}
	content, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text("base64"), "=\r\n"))
	if err != nil {
		return u, errors.New("the file's content is not valid base64")
	}
	u.content = content
	return u, nil
}

// encodeMultipart writes the files last, since some servers read no field that follows one.
func (e Encoding) encodeMultipart(value json.RawMessage, refusals *backend.Refusals) ([]byte, string) {
	var content bytes.Buffer
	form := multipart.NewWriter(&content)
	// No content can hold its own digest, and reviewers see the very boundary that is sent.
	_ = form.SetBoundary(fmt.Sprintf("%.20x", sha256.Sum256(value)))
	var files []plainjson.Member
	for _, m := range plainjson.Members(value) {
		if _, isFile := e.Files[m.Key]; isFile {
			files = append(files, m)
		} else {
			e.writeFields(form, m, refusals)
		}
	}
	for _, m := range files {
		e.writeFiles(form, m, refusals)
	}
	_ = form.Close() // It writes to memory.
	return content.Bytes(), form.FormDataContentType()
}

func (e Encoding) writeFields(form *multipart.Writer, m plainjson.Member, refusals *backend.Refusals) {
	style, fields := e.fields(m, refusals)
	for _, f := range fields {
		if control.MatchString(f.key) {
			refusals.Add([]string{"a field's name"}, "must not contain a line break or another control character")
		}
		header := textproto.MIMEHeader{"Content-Disposition": {"form-data; name=" + quote(f.key)}}
		if f.isJSON {
			header.Set("Content-Type", "application/json")
		}
		writePart(form, header, []byte(style.join(f, unescaped)))
	}
}

func (e Encoding) writeFiles(form *multipart.Writer, m plainjson.Member, refusals *backend.Refusals) {
	files := []plainjson.Member{m}
	if m.Value[0] == '[' {
		files = plainjson.Members(m.Value)
	}
	for _, file := range files {
		if string(file.Value) == "null" {
			continue
		}
		u, err := readUpload(file.Value, cmp.Or(e.Files[m.Key], "application/octet-stream"))
		if err != nil {
			refusals.Add([]string{m.Key}, err.Error())
		}
		// Without a name, most servers would take the part for a field of text.
		disposition := "form-data; name=" + quote(m.Key) + "; filename=" + quote(cmp.Or(u.filename, "file"))
		header := textproto.MIMEHeader{"Content-Disposition": {disposition}, "Content-Type": {u.contentType}}
		writePart(form, header, u.content)
	}
}

func writePart(form *multipart.Writer, header textproto.MIMEHeader, content []byte) {
	part, _ := form.CreatePart(header) // It writes to memory.
	_, _ = part.Write(content)
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func quote(text string) string { return `"` + quoteEscaper.Replace(text) + `"` }
