package schema_test

import (
	"testing"

	"github.com/mcptools/mcp-tools/schema"
)

func TestInDeclaredOrderLeavesFreeFormObjectsAlone(t *testing.T) {
	s, err := schema.Compile([]byte(`{"type":"object","properties":{"path":{"type":"string"},
		"edits":{"type":"array","items":{"type":"object","properties":{"old":{},"new":{}}}},"by":{"type":"object"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"path":"a","edits":[{"old":1.10,"new":2}],"by":{"z":1,"a":2}}`
	prepared, err := s.Prepare([]byte(want))
	if got := s.InDeclaredOrder(prepared.JSON); err != nil || string(got) != want || string(prepared.JSON) == want {
		t.Errorf("%s became %s: %v", prepared.JSON, got, err)
	}
}
