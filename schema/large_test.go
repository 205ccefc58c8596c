package schema_test

import (
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// largeCalls are the items of a list, and what fills the list to the size limit.
var largeCalls = map[string]struct{ items, fill string }{
	"digits":         {`{"type":"integer","minimum":0}`, `7`},
	"decimals":       {`{"type":"number","multipleOf":0.01}`, `1.25`},
	"quoted numbers": {`{"type":"integer"}`, `"7"`},
	"empty lists":    {`{"type":"array"}`, `[]`},
	"points":         {`{"type":"array","items":{"type":"number"}}`, `[1,2]`},
	"enum":           {`{"oneOf":[{"const":1},{"const":2},{"const":3},{"const":4},{"const":5},{"const":6},{"const":7}]}`, `7`},
	"tagged":         {pets, `{"kind":"dog","tricks":"2","name":null}`},
	"untagged":       {`{"anyOf":[{"properties":{"a":{"type":"integer"}}},{"properties":{"b":{"type":"integer"}}}]}`, `{"b":1}`},
}

func largeCall(fill string, size int) []byte {
	count := (size - len(`{"v":[]}`)) / len(fill+",")
	return []byte(`{"v":[` + strings.Repeat(fill+",", count-1) + fill + `]}`)
}

// The bytes allocated stand in for time.
func TestLargeCallsCostInProportion(t *testing.T) {
	const size, bytesPerByte = 256 << 10, 200
	for name, c := range largeCalls {
		s, arguments := compile(t, param(`{"type":"array","items":`+c.items+`}`)), largeCall(c.fill, size)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := s.Prepare(arguments)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || allocated > size*bytesPerByte {
			t.Errorf("%s: allocated %d bytes for each one sent (%v)", name, allocated/size, err)
		}
	}
}

func BenchmarkPrepareLargest(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(largeCalls)) {
		c := largeCalls[name]
		b.Run(name, func(b *testing.B) {
			s, arguments := compile(b, param(`{"type":"array","items":`+c.items+`}`)), largeCall(c.fill, 4<<20)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := s.Prepare(arguments); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
