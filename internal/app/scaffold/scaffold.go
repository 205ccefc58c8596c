// Package scaffold drafts a manifest from a file that a user already has, for `init --from`.
// It starts nothing, and writes no file.
package scaffold

import (
	"context"
	"fmt"
	"path/filepath"

	"go.yaml.in/yaml/v4"
)

// A Draft is a manifest, and what its user must know before it loads.
type Draft struct {
	Manifest []byte
	// Variables are those that the manifest needs, in order of first use.
	Variables []Variable
	// Notes say what was left out, and why. They hold no secret.
	Notes []string
}

// A Variable is an environment variable that a [Draft] refers to.
type Variable struct {
	Name string
	// Value is what was moved out of the manifest. It is empty if the user has to set the variable.
	Value string
}

// From drafts the manifest that is to be saved at manifestPath. location is a file or a URL.
func From(ctx context.Context, location, manifestPath string) (*Draft, error) {
	manifestDir, err := filepath.Abs(filepath.Dir(manifestPath))
	if err != nil {
		return nil, err
	}
	if isWebURL(location) {
		return fromDocumentURL(ctx, location)
	}
	path, err := filepath.Abs(location)
	if err != nil {
		return nil, err
	}
	text, err := readFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	if isOpenAPI(text) {
		return fromDocumentFile(ctx, path, manifestDir)
	}
	draft, err := fromClient(path, text, manifestDir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	return draft, nil
}

const preamble = `# Calls that need confirmation wait here for a person: mcp-tools approvals watch
approval: inbox

# What ` + "`mcp-tools log`" + ` shows of each call. With strict, nothing writes before the log says so.
log: {arguments: true, results: true, strict: true}

`

// render returns a manifest that has the entries under key, after a comment.
func render(comment, key string, entries any) ([]byte, error) {
	section, err := yaml.Dump(map[string]any{key: entries},
		yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	return append([]byte(preamble+comment), section...), err
}

// pathFrom spells path for a manifest in dir: from there if the two are near, so that they can move together.
func pathFrom(dir, path string) string {
	relative, err := filepath.Rel(dir, path)
	if err != nil || !filepath.IsLocal(filepath.Join("child", relative)) {
		return path
	}
	return filepath.ToSlash(relative)
}
