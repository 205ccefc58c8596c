package upstream

import (
	"testing"

	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
)

func TestWhatTheModelReadsOfAResult(t *testing.T) {
	const image = `{"type":"image","mimeType":"image/png","data":"/9j+4AAQ"}`
	const mention = `"[attached as image/png]"`
	for _, c := range []struct{ name, raw, want string }{
		{
			"media repeated in structured content",
			`{"content":[` + image + `],"structuredContent":{"width":9007199254740993,"content":[` + image + `]}}`,
			`{"width":9007199254740993,"content":[{"type":"image","mimeType":"image/png","data":` + mention + `}]}`,
		},
		{
			"media repeated with escapes, and as a data URL",
			`{"content":[` + image + `],"structuredContent":` +
				`{"a": "\/9j\u002B4AAQ", "b":["data:image/png;base64,/9j+4AAQ"]}}`,
			`{"a":` + mention + `,"b":[` + mention + `]}`,
		},
		{
			"media repeated in text",
			`{"content":[{"type":"text","text":"{\"png\": \"/9j+4AAQ\", \"id\": \"AQ==\"}"},` + image + `]}`,
			`{"png": ` + mention + `, "id": "AQ=="}`,
		},
		{
			"an empty item of a list",
			`{"content":[{"type":"text","text":"a"},{"type":"text","text":""},{"type":"text","text":"b"}]}`,
			"a\n\nb",
		},
		{
			"a link's words",
			`{"content":[{"type":"resource_link","uri":"db://7","name":"Q3","description":"A draft."}]}`,
			"db://7 (Q3): A draft.",
		},
		{
			"an unknown kind of content",
			`{"content":[{"type":"video"}],"structuredContent":{"a":1}}`,
			"{\"a\":1}\n[Content of type \"video\" is left out.]",
		},
		{
			"one malformed block",
			`{"content":[{"type":"text","text":"Paid."},{"type":"image","data":"not base64"}]}`,
			"Paid.\n[Malformed content of type \"image\" is left out.]",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			result, err := readResult([]byte(c.raw))
			if err != nil {
				t.Fatal(err)
			}
			backendtest.Expect(t, result.String(), c.want)
		})
	}
	t.Run("an error's media", func(t *testing.T) {
		_, err := readResult([]byte(`{"isError":true,"content":[{"type":"text","text":"No button."},` + image + `]}`))
		backendtest.Expect(t, err.Error(), "No button.\n[The media that came with this error is left out.]")
	})
}
