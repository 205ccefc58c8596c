package httpcall

import (
	"context"
	"fmt"
	"io"
	"maps"
	"mime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcptools/mcp-tools/internal/redact"
	"github.com/mcptools/mcp-tools/schema"
)

// effect words the request that run would send, less the headers that every request has.
func (t *tool) effect(args schema.Arguments) string {
	req, err := t.request(context.Background(), args)
	if err != nil {
		return ""
	}
	lines := []string{req.Method + " " + req.URL.Redacted()}
	for _, name := range slices.Sorted(maps.Keys(req.Header)) {
		value := req.Header.Get(name)
		if value == "" || name == "User-Agent" && value == userAgent {
			continue
		}
		if redact.SecretName(name) {
			value = "[redacted]"
		}
		lines = append(lines, fmt.Sprintf("%s: %s", name, value))
	}
	if body, _ := io.ReadAll(req.Body); len(body) > 0 { // It is in memory.
		lines = append(lines, "", readable(string(body), req.Header.Get("Content-Type")))
	}
	return strings.Join(lines, "\n")
}

// readable returns a body with each binary file replaced by its size.
func readable(body, contentType string) string {
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	if mediaType != MultipartType {
		return textOrSize(body)
	}
	const headersEnd = "\r\n\r\n"
	boundary := "\r\n--" + parameters["boundary"]
	parts := strings.Split(body, boundary)
	for i, part := range parts {
		if headers, content, found := strings.Cut(part, headersEnd); found {
			parts[i] = strings.ReplaceAll(headers, "\r\n", "\n") + "\n\n" + textOrSize(content)
		}
	}
	return strings.TrimSpace(strings.Join(parts, strings.TrimPrefix(boundary, "\r")))
}

func textOrSize(content string) string {
	if utf8.ValidString(content) && !strings.ContainsRune(content, 0) {
		return content
	}
	return fmt.Sprintf("[%d bytes of binary data]", len(content))
}
