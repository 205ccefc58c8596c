package manifest_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcptools/mcp-tools/internal/app/catalog"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
)

func editorSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	s, err := jsonschema.NewCompiler().Compile("../../../docs/manifest.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestEditorSchemaAcceptsOurManifests(t *testing.T) {
	s := editorSchema(t)
	for _, path := range []string{"starter.yaml", "testdata/full.yaml", "demo/tools.yaml"} {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(manifest.Parse(path, catalog.Syntax()).AsJSON()))
		if err == nil {
			err = s.Validate(value)
		}
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

// The loader lists a mapping's keys when it meets a strange one, and names
// those that are missing. Both must be what the schema says of that mapping.
func TestEditorSchemaHasTheLoadersKeys(t *testing.T) {
	compared := 0
	var visit func(s *jsonschema.Schema, place func(any) any)
	visit = func(s *jsonschema.Schema, place func(any) any) {
		if s.AdditionalProperties == false {
			compared++
			compareKeys(t, s, place)
		}
		for name, property := range s.Properties {
			visit(property, func(v any) any { return place(map[string]any{name: v}) })
		}
		if values, ok := s.AdditionalProperties.(*jsonschema.Schema); ok {
			visit(values, func(v any) any { return place(map[string]any{"name": v}) })
		}
		if items, ok := s.Items.(*jsonschema.Schema); ok {
			visit(items, func(v any) any { return place([]any{v}) })
		}
		for _, same := range slices.Concat(s.AllOf, s.AnyOf, []*jsonschema.Schema{s.Ref}) {
			if same != nil {
				visit(same, place)
			}
		}
	}
	visit(editorSchema(t), func(v any) any { return v })
	if compared < 20 {
		t.Errorf("only %d of the schema's mappings were reached", compared)
	}
}

func compareKeys(t *testing.T, s *jsonschema.Schema, place func(any) any) {
	text, err := json.Marshal(place(map[string]any{"zzzzzzzzzzzz": 1}))
	if err != nil {
		t.Fatal(err)
	}
	got := parse(t, string(text)).Err().Error() + "\n"
	wanted := []string{"use one of " + strings.Join(slices.Sorted(maps.Keys(s.Properties)), ", ") + "\n"}
	for _, name := range s.Required {
		wanted = append(wanted, "needs `"+name+"`")
	}
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("for %s the loader says\n%sand the schema %s", text, got, want)
		}
	}
}
