package upstream

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/mcptools/mcp-tools/registry"
)

// A block is any kind of MCP content.
type block struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	MIMEType string `json:"mimeType"`
	Data     []byte `json:"data"`
	Blob     []byte `json:"blob"`
	URI      string `json:"uri"`
	Resource *block `json:"resource"`
}

// readResult turns the result of tools/call into ours.
func readResult(raw json.RawMessage) (registry.Result, error) {
	var answer *struct {
		ResultType string          `json:"resultType"`
		Content    []block         `json:"content"`
		Structured json.RawMessage `json:"structuredContent"`
		IsError    bool            `json:"isError"`
	}
	if json.Unmarshal(bytes.ToValidUTF8(raw, []byte("\uFFFD")), &answer) != nil || answer == nil {
		return registry.Result{}, errors.New("the upstream's answer is not a tool result")
	}
	if answer.ResultType != "" && answer.ResultType != "complete" {
		return registry.Result{}, fmt.Errorf("the upstream's answer is of type %q, which cannot be passed on", answer.ResultType)
	}
	result := joinBlocks(answer.Content)
	if value := valueOf(result.Text, answer.Structured); value != nil {
		result.Text, result.JSON = "", value
	}
	if answer.IsError {
		return registry.Result{}, registry.Errorf("%s", cmp.Or(result.String(), "the tool reported an error, and no reason"))
	}
	return result, nil
}

func joinBlocks(blocks []block) (result registry.Result) {
	var texts []string
	for _, b := range blocks {
		if b.Resource != nil {
			b = *b.Resource
		}
		switch {
		case b.Data != nil:
			result.Media = append(result.Media, registry.Media{MIMEType: b.MIMEType, Data: b.Data})
		case b.Blob != nil:
			result.Media = append(result.Media, registry.Media{MIMEType: b.MIMEType, Data: b.Blob, URI: b.URI})
		case b.Type == "resource_link":
			texts = append(texts, b.URI)
		case b.Text != "":
			texts = append(texts, b.Text)
		}
	}
	result.Text = strings.Join(texts, "\n")
	return result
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
	if json.Unmarshal(structured, &wrapper) == nil && len(wrapper) == 1 && wrapper["result"] != nil && wrapper["result"][0] != '{' {
		candidates = []json.RawMessage{wrapper["result"], structured}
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
