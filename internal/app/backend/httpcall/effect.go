package httpcall

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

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
		lines = append(lines, "", string(body))
	}
	return strings.Join(lines, "\n")
}
