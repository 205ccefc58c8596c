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

// refuseFixedNames keeps each fixed name out of what is free in form, even where the operation does not declare it.
// Many servers merge the query and the body, and take more than their documents say.
func (t *draft) refuseFixedNames() {
	for name := range t.fixed {
		if t.settings.Fixed[name] == nil {
			t.settings.Fixed[name] = json.RawMessage("null")
		}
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
