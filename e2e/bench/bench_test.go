package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A server must not be able to win by answering wrongly.
func TestOnlyTheRightAnswerCounts(t *testing.T) {
	const right = `{"id":1,"result":{"content":[{"type":"text","text":"8"}]}}`
	for name, c := range map[string]struct {
		contentType, body string
		ok                bool
	}{
		"JSON":            {"application/json", right, true},
		"an event stream": {"text/event-stream", "event: message\r\ndata: " + right + "\r\n\r\n", true},
		"another sum":     {"application/json", strings.Replace(right, "8", "9", 1), false},
		"another id":      {"application/json", strings.Replace(right, "1", "2", 1), false},
		"a tool's error":  {"application/json", strings.Replace(right, "]", `],"isError":true`, 1), false},
		"an error":        {"application/json", `{"id":1,"error":{"code":-32603}}`, false},
		"nothing":         {"application/json", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", c.contentType)
				_, _ = io.WriteString(w, c.body)
			}))
			defer site.Close()
			client := client{wire: newHTTPWire(site.URL)}
			add := func(ctx context.Context, _ int64) error { return client.add(ctx, "add", plainSum, 1) }
			once := load{nil, 1, add}
			if _, err := once.run(t.Context(), 0); (err == nil) != c.ok {
				t.Errorf("error = %v, want success: %t", err, c.ok)
			}
		})
	}
}

func TestTheDocsHaveAPlaceForEveryTable(t *testing.T) {
	page, err := os.ReadFile(docsPath)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "performance.md")
	if err := os.WriteFile(path, page, 0o600); err != nil {
		t.Fatal(err)
	}
	sections := map[string]string{"hardware": "new\n"}
	for name := range parts {
		sections[name] = "new\n"
	}
	for range 2 {
		if err := updateDocs(path, sections); err != nil {
			t.Fatal(err)
		}
	}
	page, _ = os.ReadFile(path)
	if got := strings.Count(string(page), "-->\n\nnew\n\n<!-- end -->"); got != len(sections) {
		t.Errorf("%d sections were replaced, want %d", got, len(sections))
	}
}
