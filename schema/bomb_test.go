package schema_test

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/schema/openai"
)

const bombLevels = 40

// bombs are one level of a schema that uses the next level (NEXT) twice, and what
// a value has around it at each level.
var bombs = map[string]struct{ level, before, after string }{
	"properties":     {`{"type":"object","properties":{"a":NEXT,"b":NEXT}}`, `{"b":null,"a":`, `}`},
	"defaults":       {`{"type":"object","default":{},"properties":{"a":NEXT,"b":NEXT}}`, `{"a":`, `}`},
	"tuples":         {`{"type":"array","prefixItems":[NEXT,NEXT]}`, `[`, `]`},
	"allOf":          {`{"allOf":[NEXT,NEXT]}`, ``, ``},
	"anyOf":          {`{"anyOf":[NEXT,NEXT]}`, ``, ``},
	"oneOf":          {`{"oneOf":[NEXT,{"allOf":[NEXT,{"minimum":5}]}]}`, ``, ``},
	"distinct anyOf": {`{"anyOf":[{"allOf":[NEXT,{"minimum":0}]},{"allOf":[NEXT,{"maximum":9}]}]}`, ``, ``},
	"conditions":     {`{"type":"integer","if":NEXT,"then":NEXT,"else":NEXT}`, ``, ``},
	"unions of arrays": {
		`{"anyOf":[{"type":"array","items":NEXT},{"type":"array","items":NEXT,"maxItems":9}]}`, `[`, `]`,
	},
	"unions of objects": {
		`{"anyOf":[{"properties":{"a":NEXT,"x":{"type":"string"}}},{"properties":{"a":NEXT,"y":{"type":"string"}}}]}`,
		`{"y":null,"a":`, `}`,
	},
	"patterns": {`{"type":"object","patternProperties":{"a":NEXT,"^a":NEXT}}`, `{"a":`, `}`},
}

// defuse takes a bomb through every operation. It reports whether Compile took it.
func defuse(t testing.TB, name string) bool {
	bomb := bombs[name]
	var definitions strings.Builder
	for i := range bombLevels {
		next := fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i+1)
		fmt.Fprintf(&definitions, `"d%d":%s,`, i, strings.ReplaceAll(bomb.level, "NEXT", next))
	}
	s, err := schema.Compile(fmt.Appendf(nil,
		`{"type":"object","required":["v"],"properties":{"v":{"$ref":"#/$defs/d0"}},
		"$defs":{%s"d%d":{"type":"integer"}}}`, &definitions, bombLevels))
	if err != nil {
		if !strings.Contains(err.Error(), "too complex") {
			t.Errorf("refused with %v", err)
		}
		return false
	}
	if size := len(s.Listed()) + len(openai.Export("f", "f", s, true).Parameters); size > 1<<20 {
		t.Errorf("the listing and the export take %d bytes", size)
	}
	for leaf, valid := range map[string]bool{`1`: true, `"1"`: true, `true`: false} {
		arguments := `{"v":` + strings.Repeat(bomb.before, bombLevels) + leaf +
			strings.Repeat(bomb.after, bombLevels) + `}`
		if _, err := s.Prepare([]byte(arguments)); (err == nil) != valid {
			t.Errorf("%s at the bottom: %v", leaf, err)
		}
	}
	return true
}

// Work that doubled 40 times would never end, so the bytes allocated stand in for time.
func TestReferenceBombs(t *testing.T) {
	for name := range bombs {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			if handled := defuse(t, name); !handled && name != "distinct anyOf" {
				t.Error("refused, want it handled")
			}
			runtime.ReadMemStats(&after)
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 100e6 {
				t.Errorf("allocated %d MB in all", allocated/1e6)
			}
		})
	}
}

func BenchmarkReferenceBombs(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(bombs)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				defuse(b, name)
			}
		})
	}
}
