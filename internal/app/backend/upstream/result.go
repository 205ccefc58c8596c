package upstream

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptools/mcp-tools/registry"
)

// A block is any kind of MCP content.
type block struct {
	Type     string  `json:"type"`
	Text     *string `json:"text"`
	MIMEType string  `json:"mimeType"`
	Data     []byte  `json:"data"`
	Blob     []byte  `json:"blob"`
	Resource *block  `json:"resource"`

	URI         string `json:"uri"`
	Name        string `json:"name"`
	Title       string `json:"title"`
	Description string `json:"description"`
}

// refusedArguments returns the error for the model if err is the server's
// "invalid params", which the model can correct. Otherwise it returns nil.
func refusedArguments(err error) error {
	reply, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || reply.Code != jsonrpc.CodeInvalidParams {
		return nil
	}
	reason := cmp.Or(reply.Message, "the arguments are invalid")
	if present(reply.Data) && string(reply.Data) != `""` {
		reason += ": " + string(reply.Data)
	}
	return registry.Errorf("%s", strings.ToValidUTF8(reason, "\uFFFD"))
}

// readResult turns the result of tools/call into ours.
func readResult(raw json.RawMessage) (registry.Result, error) {
	var answer *struct {
		ResultType string            `json:"resultType"`
		Content    []json.RawMessage `json:"content"`
		Structured json.RawMessage   `json:"structuredContent"`
		IsError    bool              `json:"isError"`
	}
	if json.Unmarshal(bytes.ToValidUTF8(raw, []byte("\uFFFD")), &answer) != nil || answer == nil {
		return registry.Result{}, errors.New("the upstream's answer is not a tool result")
	}
	if answer.ResultType != "" && answer.ResultType != "complete" {
		return registry.Result{},
			fmt.Errorf("the upstream's answer is of type %q, which cannot be passed on", answer.ResultType)
	}
	result, notes := joinBlocks(answer.Content)
	if len(result.Media) > 0 {
		answer.Structured = withoutMedia(answer.Structured, result.Media)
		result.Text = string(withoutMedia([]byte(result.Text), result.Media))
	}
	if value := valueOf(result.Text, answer.Structured); value != nil {
		result.Text, result.JSON = "", value
	}
	if answer.IsError && len(result.Media) > 0 {
		notes = append(notes, "[The media that came with this error is left out.]")
	}
	if len(notes) > 0 {
		if text := result.String(); text != "" {
			notes = slices.Insert(notes, 0, text)
		}
		result.Text, result.JSON = strings.Join(notes, "\n"), nil
	}
	if answer.IsError {
		return registry.Result{},
			registry.Errorf("%s", cmp.Or(result.String(), "the tool reported an error, and no reason"))
	}
	return result, nil
}

// joinBlocks returns the blocks' text and media, and a note for each block that is neither.
func joinBlocks(blocks []json.RawMessage) (result registry.Result, notes []string) {
	var texts []string
	for _, raw := range blocks {
		var b block
		err := json.Unmarshal(raw, &b)
		kind := b.Type
		if b.Resource != nil {
			b = *b.Resource
		}
		switch {
		case err != nil:
			notes = append(notes, fmt.Sprintf("[Malformed content of type %q is left out.]", kind))
		case b.Data != nil:
			result.Media = append(result.Media, registry.Media{MIMEType: b.MIMEType, Data: b.Data})
		case b.Blob != nil:
			result.Media = append(result.Media, registry.Media{MIMEType: b.MIMEType, Data: b.Blob, URI: b.URI})
		case b.Type == "resource_link":
			texts = append(texts, describeLink(b))
		case b.Text != nil:
			texts = append(texts, *b.Text)
		case kind != "text": // Some servers omit an empty text.
			notes = append(notes, fmt.Sprintf("[Content of type %q is left out.]", kind))
		}
	}
	result.Text = strings.Join(texts, "\n")
	return result, notes
}

func describeLink(b block) string {
	text := b.URI
	if name := cmp.Or(b.Title, b.Name); name != "" {
		text += " (" + name + ")"
	}
	if b.Description != "" {
		text += ": " + b.Description
	}
	return text
}

// withoutMedia replaces each string of a JSON document that repeats one of the
// media in base64, which a model cannot read. Anything else stays as it was written.
func withoutMedia(document []byte, media []registry.Media) []byte {
	if !json.Valid(document) {
		return document
	}
	mimeTypes := map[string]string{}
	for _, m := range media {
		if len(m.Data) > 0 {
			mimeTypes[base64.StdEncoding.EncodeToString(m.Data)] = cmp.Or(m.MIMEType, "a file")
		}
	}
	var edited []byte
	copied := 0
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	for {
		previousEnd := int(decoder.InputOffset())
		token, err := decoder.Token()
		if err != nil {
			return append(edited, document[copied:]...)
		}
		text, _ := token.(string)
		if strings.HasPrefix(text, "data:") {
			_, text, _ = strings.Cut(text, ";base64,")
		}
		mimeType, repeated := mimeTypes[text]
		if !repeated {
			continue
		}
		start := previousEnd + bytes.IndexByte(document[previousEnd:], '"')
		mention, _ := json.Marshal("[attached as " + mimeType + "]") // A string always encodes.
		edited = append(edited, document[copied:start]...)
		edited = append(edited, mention...)
		copied = int(decoder.InputOffset())
	}
}

// valueOf returns the JSON value that can stand for text, or nil. The model is
// to read what the upstream wrote for it, so structured content is used only
// when there is no text, or the text is that same value as JSON.
func valueOf(text string, structured json.RawMessage) json.RawMessage {
	if !present(structured) {
		return nil
	}
	candidates := []json.RawMessage{structured}
	// FastMCP wraps a value that is not an object, and so does our server.
	var wrapper map[string]json.RawMessage
	_ = json.Unmarshal(structured, &wrapper) // Anything but an object leaves it empty.
	if inner := wrapper["result"]; len(wrapper) == 1 && inner != nil && inner[0] != '{' {
		candidates = []json.RawMessage{inner, structured}
	}
	if text == "" && string(candidates[0]) == `""` {
		return nil
	}
	for _, value := range candidates {
		var compact bytes.Buffer
		if (text == "" || sameJSON([]byte(text), value)) && json.Compact(&compact, value) == nil {
			return compact.Bytes()
		}
	}
	return nil
}

func sameJSON(a, b []byte) bool {
	decode := func(data []byte) (value any) {
		dec := json.NewDecoder(bytes.NewReader(data))
		dec.UseNumber()
		_ = dec.Decode(&value) // Both are valid.
		return value
	}
	return json.Valid(a) && reflect.DeepEqual(decode(a), decode(b))
}
