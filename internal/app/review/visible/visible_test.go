package visible_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"Zoë 東京 שלום <b> 🚚":          "Zoë 東京 שלום <b> 🚚",
		"\x1b[2J\r\n\t\x7f":          `\u001b[2J\u000d\n\u0009\u007f`,
		"\u009b\u202e\u2066\u2028":   `\u009b\u202e\u2066\u2028`,
		"\u200b\u00a0\u3164\ufe0f":   `\u200b\u00a0\u3164\ufe0f`,
		"\U000e0041\U000e0100\u2800": `\udb40\udc41\udb40\udd00\u2800`,
		"\x9b":                       "\ufffd",
	} {
		if got := visible.Text(text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestJSONKeepsEveryCharacterAndShowsNoControl(t *testing.T) {
	var all strings.Builder
	for r := range unicode.MaxRune + 1 {
		if r < 0x20000 || r>>12 == 0xe0 {
			all.WriteRune(r)
		}
	}
	for _, layout := range []func([]byte) string{visible.JSON, visible.IndentedJSON} {
		text := layout(plainjson.Quote(all.String()))
		var back string
		if err := json.Unmarshal([]byte(text), &back); err != nil || back != all.String() {
			t.Errorf("the value changed (%v)", err)
		}
		hidden := func(r rune) bool { return unicode.In(r, unicode.C, unicode.Zl, unicode.Zp) }
		if i := strings.IndexFunc(text, hidden); i >= 0 {
			t.Errorf("%q is not escaped", text[i:i+4])
		}
	}
}

func TestJSONKeepsDigitsAndOrder(t *testing.T) {
	data := []byte("{\"b\":\t1.10,\n\"a\":9007199254740993}\n")
	if got, want := visible.JSON(data), `{"b":1.10,"a":9007199254740993}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := visible.IndentedJSON(data), "{\n  \"b\": 1.10,\n  \"a\": 9007199254740993\n}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCut(t *testing.T) {
	for text, want := range map[string]string{"": "", "äöü": "äöü", "äöüß": "äö…"} {
		if got := visible.Cut(text, 3); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
