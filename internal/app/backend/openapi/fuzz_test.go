package openapi_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/testkit/mutate"
)

// FuzzDocument wants of any text either tools that a model can be given, or a refusal of the document.
func FuzzDocument(f *testing.F) {
	mutate.AddCorpus(f, 400, testdata(f, "desk.yaml"), testdata(f, "depot.json"))
	f.Fuzz(func(t *testing.T, document string) {
		set, err := open(t, "openapi: api.yaml, url: 'http://127.0.0.1/base'", map[string]string{"api.yaml": document})
		if err != nil {
			_, isMistake := errors.AsType[manifest.Errors](err)
			if !isMistake || strings.Contains(err.Error(), "panic") {
				t.Fatalf("the refusal is %v", err)
			}
			return
		}
		for _, tool := range set.Registry.Tools() {
			if backend.LegalName(tool.Name) != tool.Name || tool.Description == "" {
				t.Errorf("the tool %q has the description %q", tool.Name, tool.Description)
			}
			if !strings.Contains(tool.Destination, "http://127.0.0.1/base") {
				t.Errorf("the tool %s goes to %s", tool.Name, tool.Destination)
			}
		}
	})
}
