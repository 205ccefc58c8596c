package render

import (
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/schema/internal/jsonvalue"
	"github.com/mcptools/mcp-tools/schema/internal/normal"
)

// A new provider combines the fields in a new way, so each must work without the others.
func TestEachProfileFieldWorksAlone(t *testing.T) {
	document, syntax := jsonvalue.Parse([]byte(`{
		"description": "Root.", "additionalProperties": true,
		"$defs": {"point": {"properties": {"x": {"type": "number"}}}},
		"properties": {
			"name": {"type": "string", "minLength": 1, "format": "uri"},
			"size": {"enum": ["5\""]},
			"note": {"type": ["string", "null"], "default": null},
			"from": {"$ref": "#/$defs/point"},
			"to": {"anyOf": [{"$ref": "#/$defs/point"}, {"type": "null"}]},
			"id": {"type": ["string", "integer", "boolean"]},
			"filter": {"anyOf": [{"properties": {"key": {"type": "string"}}}, {"type": "object"}]},
			"list": {"type": "array"}
		},
		"minProperties": 1}`), 64)
	if syntax != nil {
		t.Fatal(syntax.Message)
	}
	root, _, mistake := normal.Build(document)
	if mistake != nil {
		t.Fatal(mistake.Message)
	}
	write := func(profile Profile) string {
		schema, problems := Write(root, &profile)
		return schema.String() + strings.Join(problems, "\n")
	}
	plain := write(Profile{})
	for _, c := range []struct {
		profile Profile
		want    string
	}{
		{Profile{lacks: []string{"minLength"}}, `"Must have at least 1 character."`},
		{Profile{formats: []string{"date"}}, `"Format: uri."`},
		{Profile{plainEnums: true}, `"Must be one of `},
		{Profile{requiresAll: true}, `"required":["x"]`},
		{Profile{nullMeansAbsent: true}, `"x":{"anyOf":[{"type":"number"},{"type":"null"}]}`},
		{Profile{closedRoot: true}, "#: the arguments may have any names"},
		{Profile{inlines: true}, `"from":{"type":"object"`},
		{Profile{needsType: true}, `"items":{"anyOf":[{"type":"string"}`},
		{Profile{typeLists: true}, `"note":{"type":["string","null"]`},
		{Profile{maxUnion: 2}, `"id":{"anyOf":[{"anyOf":[`},
		{Profile{dropsRootDescription: true}, `"format":"uri","description":"Must have at least 1 key."`},
		{Profile{strict: true}, "#/properties/list/items: a value of any type"},
		{Profile{makesStrict: true}, `"filter":{"anyOf":[{"type":"object","properties":{},`},
	} {
		if strings.Contains(plain, c.want) {
			t.Errorf("the zero profile already gives %s", c.want)
		}
		if got := write(c.profile); !strings.Contains(got, c.want) {
			t.Errorf("%+v gives no %s in\n%s", c.profile, c.want, got)
		}
	}
}
