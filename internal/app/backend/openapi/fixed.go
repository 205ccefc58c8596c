package openapi

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/mcptools/mcp-tools/internal/app/backend/openapi/document"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// fixedKey returns the key of `fixed` that names the parameter.
func (t *draft) fixedKey(p parameter) (key string, isFixed bool) {
	for _, key := range slices.Sorted(maps.Keys(t.fixed)) {
		if p.is(location{p.in, key}) {
			return key, true
		}
	}
	return "", false
}

// fix has an argument come from the manifest.
func (t *draft) fix(argument string, value json.RawMessage, schema *document.Node) {
	t.settings.Fixed[argument] = value
	if string(value) != "null" {
		t.fixedArguments.add(argument, schema, true)
	}
}

// refuseInBody keeps a fixed parameter's name out of a body that is free in form. Many servers merge the two.
func (t *draft) refuseInBody(name string) {
	if t.settings.Fixed[name] == nil {
		t.settings.Fixed[name] = json.RawMessage("null")
	}
}

// repairFixed checks the fixed values as a model's would be, which also makes a number of a variable's text.
func (t *draft) repairFixed() error {
	if t.fixedArguments.properties.Len() == 0 {
		return nil
	}
	input, err := t.compile(t.fixedArguments)
	if err != nil {
		return err
	}
	values := map[string]json.RawMessage{}
	for name := range t.fixedArguments.properties.Members() {
		values[name] = t.settings.Fixed[name]
	}
	given, _ := plainjson.Marshal(values) // They are valid JSON.
	repaired, err := input.Prepare(given)
	if err != nil {
		return fmt.Errorf("`fixed` does not fit it: %w", err)
	}
	for _, m := range plainjson.Members(repaired.JSON) {
		t.settings.Fixed[m.Key] = m.Value
	}
	return nil
}
