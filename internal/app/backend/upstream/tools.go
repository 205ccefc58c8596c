package upstream

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcptools/mcp-tools/internal/suggest"
	"github.com/mcptools/mcp-tools/registry"
)

const maxName = 64

// A listedTool is an entry of tools/list. Its output schema is not served: only the text
// is kept of a result that has both forms, and a client would fail it against the schema.
type listedTool struct {
	Name        string          `json:"name"`
	Title       string          `json:"title"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
	Annotations struct {
		Title      string `json:"title"`
		ReadOnly   bool   `json:"readOnlyHint"`
		Idempotent bool   `json:"idempotentHint"`
	} `json:"annotations"`
}

// list reads every page of the server's tools.
func (s *session) list(ctx context.Context) (*listing, error) {
	var tools []json.RawMessage
	followed := map[string]bool{}
	for cursor := ""; ; {
		raw, err := s.listTools(ctx, cursor)
		if err != nil {
			return nil, err
		}
		var page struct {
			Tools      []json.RawMessage `json:"tools"`
			NextCursor string            `json:"nextCursor"`
		}
		if json.Unmarshal(raw, &page) != nil {
			return nil, errors.New("the answer is not a list of tools")
		}
		tools, cursor = append(tools, page.Tools...), page.NextCursor
		switch {
		case cursor == "":
			return &listing{entries: tools}, nil
		case followed[cursor], len(followed) == registry.MaxTools, len(tools) > registry.MaxTools:
			return &listing{entries: tools, endless: true}, nil
		}
		followed[cursor] = true
	}
}

// A Selection says which of a server's tools to offer, and under what names.
type Selection struct {
	// Prefix goes before each tool's name.
	Prefix string
	// Include holds globs of the server's own tool names, less those of Exclude. Empty means all.
	Include, Exclude []string
}

// Tools returns the selected tools as they were last listed, in the server's
// order. The warnings say which were left out, and which patterns match nothing.
func (s *Server) Tools(selection Selection) (specs []registry.Spec, warnings []string) {
	warnf := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	listed := s.listing.Load()
	if listed.endless {
		warnf("the list of tools never ends; only its first %d entries were read", len(listed.entries))
	}
	var tools []listedTool
	seen := map[string]bool{}
	for i, entry := range listed.entries {
		var tool listedTool
		// A field of the wrong type is skipped, and the others are read.
		_ = json.Unmarshal(entry, &tool)
		switch {
		case tool.Name == "":
			warnf("tool number %d is left out: it has no name", i+1)
		case !selection.includes(tool.Name):
		case seen[tool.Name]:
			warnf("tool %q is listed twice; the second is left out", tool.Name)
		case present(tool.InputSchema) && tool.InputSchema[0] != '{':
			warnf("tool %q is left out: its input schema is not an object", tool.Name)
		default:
			seen[tool.Name] = true
			tools = append(tools, tool)
		}
	}
	for i, name := range publicNames(selection.Prefix, tools) {
		specs = append(specs, s.spec(name, tools[i]))
	}
	return specs, append(warnings, selection.unmatched("include", selection.Include, s.names())...)
}

// names returns the server's own names of all its tools.
func (s *Server) names() (names []string) {
	for _, entry := range s.listing.Load().entries {
		var tool struct {
			Name string `json:"name"`
		}
		if json.Unmarshal(entry, &tool) == nil && tool.Name != "" {
			names = append(names, tool.Name)
		}
	}
	return names
}

func (s *Server) spec(name string, tool listedTool) registry.Spec {
	if !present(tool.InputSchema) {
		tool.InputSchema = []byte(`{"type":"object"}`)
	}
	trim := strings.TrimSpace
	described := cmp.Or(trim(tool.Description), trim(tool.Title), trim(tool.Annotations.Title))
	return registry.Spec{
		Name:        name,
		Description: cmp.Or(described, fmt.Sprintf("The %s tool of the %s server.", tool.Name, s.settings.Name)),
		InputSchema: tool.InputSchema,
		ReadOnly:    tool.Annotations.ReadOnly,
		Idempotent:  tool.Annotations.Idempotent,
		Handler:     s.handler(tool),
		Effect: func(registry.Call) string {
			return fmt.Sprintf("the tool %s of the MCP server %s", tool.Name, s.settings.Name)
		},
	}
}

func present(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }

func (s Selection) includes(name string) bool {
	matchesName := func(pattern string) bool { return matches(pattern, name) }
	included := len(s.Include) == 0 || slices.ContainsFunc(s.Include, matchesName)
	return included && !slices.ContainsFunc(s.Exclude, matchesName)
}

// matches takes the name as listed or as mapped, because a glob's * stops at a slash.
func matches(pattern, name string) bool {
	listed, _ := path.Match(pattern, name)
	mapped, _ := path.Match(pattern, refused.ReplaceAllString(name, "_"))
	return listed || mapped
}

// unmatched returns a complaint for each of a key's patterns that matches none of names.
func (s Selection) unmatched(key string, patterns, names []string) (complaints []string) {
	for _, pattern := range patterns {
		if slices.ContainsFunc(names, func(name string) bool { return matches(pattern, name) }) {
			continue
		}
		advice := "write the server's own names, without the prefix"
		if nearest := suggest.Nearest(strings.TrimPrefix(pattern, s.Prefix), names); nearest != "" {
			advice = fmt.Sprintf("did you mean %q?", nearest)
		}
		complaints = append(complaints, fmt.Sprintf("%s %q matches no tool; %s", key, pattern, advice))
	}
	return complaints
}

// refused matches a character that OpenAI does not allow in a name.
var refused = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// publicNames returns a valid and unique name for each tool. The names do not
// depend on the tools' order, so a rule cannot slip from one tool to another.
func publicNames(prefix string, tools []listedTool) []string {
	names := make([]string, len(tools))
	uses := map[string]int{}
	for i, tool := range tools {
		names[i] = refused.ReplaceAllString(prefix+tool.Name, "_")
		uses[names[i]]++
	}
	for i, name := range names {
		if len(name) > maxName || uses[name] > 1 && refused.MatchString(tools[i].Name) {
			digest := sha256.Sum256([]byte(tools[i].Name))
			suffix := fmt.Sprintf("_%x", digest[:4])
			names[i] = name[:min(len(name), maxName-len(suffix))] + suffix
		}
	}
	return names
}
