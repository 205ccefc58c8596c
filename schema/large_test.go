package schema_test

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcptools/mcp-tools/schema"
)

// largeCall is a value that fills the arguments: a list or, with keyed, an object.
type largeCall struct {
	// member is the schema of each member.
	member string
	// fill is each member. A %d in it stands for the member's number.
	fill  string
	keyed bool
	// grown is the length of a member once prepared, if that is more than was sent.
	grown int
	// budget is how many bytes may be allocated for each byte of the size.
	budget uint64
}

const (
	withA    = `{"properties":{"a":{"type":"integer"}}}`
	untagged = `{"anyOf":[` + withA + `,{"properties":{"b":{"type":"integer"}}}]}`
)

var largeCalls = map[string]largeCall{
	"objects":        {member: withA, fill: `{"a":1}`, budget: 25},
	"digits":         {member: `{"type":"integer","minimum":0}`, fill: `7`, budget: 25},
	"decimals":       {member: `{"type":"number","multipleOf":0.01}`, fill: `1.25`, budget: 25},
	"quoted numbers": {member: `{"type":"integer"}`, fill: `"7"`, budget: 25},
	"empty lists":    {member: `{"type":"array"}`, fill: `[]`, budget: 25},
	"points":         {member: `{"type":"array","items":{"type":"number"}}`, fill: `[1,2]`, budget: 25},
	"defaults":       {member: `{"properties":{"a":{"default":1}}}`, fill: `{}`, grown: len(`{"a":1}`), budget: 25},
	"enum":           {member: `{"oneOf":[{"const":1},{"const":2},{"const":3},{"const":7}]}`, fill: `7`, budget: 25},
	"tagged":         {member: pets, fill: `{"kind":"dog","tricks":"2","name":null}`, budget: 25},
	"untagged":       {member: untagged, fill: `{"b":1}`, budget: 25},
	"ids":            {member: `{"type":"integer"}`, fill: `%d`, budget: 25},
	"keys":           {member: `{"type":"integer"}`, fill: `"%d":0`, keyed: true, budget: 25},
	"records": {
		member: `{"properties":{"id":{},"name":{},"paid":{}}}`,
		fill:   `{"id":%[1]d,"name":"Customer %[1]d","paid":true}`,
		budget: 25,
	},

	// Small containers that all differ cannot be shared, and each needs a Go map or slice.
	"distinct objects":  {member: withA, fill: `{"a":%d}`, budget: 50},
	"distinct untagged": {member: untagged, fill: `{"b":%d}`, budget: 125},
	"distinct nests":    {member: `{}`, fill: `{"":{"":{"":{"":{"":{"":%d}}}}}}`, budget: 100},
}

func (c largeCall) build(t failer, size int) (*schema.Schema, []byte) {
	declared, brackets := `{"type":"array","items":`+c.member+`}`, "[]"
	if c.keyed {
		declared, brackets = `{"type":"object","additionalProperties":`+c.member+`}`, "{}"
	}
	var members []string
	for room := size - len(`{"v":[]}`); ; {
		member := c.fill
		if strings.Contains(member, "%") {
			member = fmt.Sprintf(member, len(members))
		}
		room -= max(len(member), c.grown) + len(",")
		if room < 0 {
			break
		}
		members = append(members, member)
	}
	return compile(t, param(declared)), []byte(`{"v":` + brackets[:1] + strings.Join(members, ",") + brackets[1:] + `}`)
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// hasRaceDetector reports a build in which growing a slice allocates twice.
func hasRaceDetector() bool {
	build, _ := debug.ReadBuildInfo()
	return slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// What is allocated bounds the peak, whenever the collector runs.
func TestLargeCallsCostInProportion(t *testing.T) {
	const size = 1 << 20
	for name, c := range largeCalls {
		s, arguments := c.build(t, size)
		if hasRaceDetector() {
			c.budget += c.budget / 5
		}
		var prepared schema.Arguments
		var err error
		allocated := allocatedBy(func() { prepared, err = s.Prepare(arguments) })
		if err != nil || allocated > size*c.budget {
			t.Errorf("%s: allocated %d bytes for each one, want at most %d (%v)", name, allocated/size, c.budget, err)
		}
		budget := uint64(3)
		if c.keyed {
			budget = 20 // The keys are checked for duplicates, and sorted.
		}
		if hasRaceDetector() {
			budget *= 2
		}
		if allocated := allocatedBy(func() { prepared.Canonical() }); allocated > size*budget {
			t.Errorf("%s: Canonical allocated %d bytes for each one, want at most %d", name, allocated/size, budget)
		}
		if !reflect.DeepEqual(decode(t, prepared.JSON), prepared.Values) {
			t.Errorf("%s: Values and JSON differ", name)
		}
	}
}

func TestDefaultsThatPassTheLimitAreRefusedCheaply(t *testing.T) {
	const size = 1 << 20
	for _, length := range []int{10, 100_000} {
		member := `{"properties":{"a":{"default":"` + strings.Repeat("x", length) + `"}}}`
		s, arguments := largeCall{member: member, fill: `{}`}.build(t, size)
		var err error
		allocated := allocatedBy(func() { _, err = s.Prepare(arguments) })
		if err == nil || !strings.Contains(err.Error(), "send less") || allocated > 25*size {
			t.Errorf("a default of %d bytes: allocated %d bytes for each one (%v)", length, allocated/size, err)
		}
	}
}

// So many items include different ones with equal hashes.
func TestUniqueItemsInALongList(t *testing.T) {
	s := compile(t, param(`{"type":"array","uniqueItems":true}`))
	items := numbered("%d", 300_000)
	arguments := []byte(`{"v":[` + items + `]}`)
	var err error
	ratio := int(allocatedBy(func() { _, err = s.Prepare(arguments) })) / len(arguments)
	if err != nil || ratio > 30 {
		t.Errorf("allocated %d bytes for each one (%v)", ratio, err)
	}
	_, err = s.Prepare([]byte(`{"v":[` + items + `,2.5e5]}`))
	if want := "v[300000]: repeats item [250000], and items must be unique"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestOrdinaryArgumentsShareNoMaps(t *testing.T) {
	s, arguments := largeCalls["objects"].build(t, 512<<10)
	prepared, err := s.Prepare(arguments)
	if err != nil {
		t.Fatal(err)
	}
	items := prepared.Values["v"].([]any)
	clear(items[0].(map[string]any))
	if len(items[1].(map[string]any)) == 0 {
		t.Error("changing one item changed the next")
	}
}

// Padding makes the arguments long, and so turns on the sharing of values and of work.
func TestLongArgumentsArePreparedLikeShortOnes(t *testing.T) {
	padding := strings.Repeat(" ", 17<<10)
	rapid.Check(t, func(t *rapid.T) {
		s := compile(t, param(`{"type":"array","items":`+string(encode(drawKeywordMix(t, 3)))+`}`))
		for range 10 {
			a, b := drawValue(t, 2), drawValue(t, 2)
			send := string(encode(object{"v": []any{a, b, a, a}}))
			short, shortErr := s.Prepare([]byte(send))
			long, longErr := s.Prepare([]byte(send + padding))
			if !reflect.DeepEqual(short, long) || !reflect.DeepEqual(shortErr, longErr) {
				t.Fatalf("%s under %s: %s (%v), but padded %s (%v)",
					send, s.Declared(), short.JSON, shortErr, long.JSON, longErr)
			}
		}
	})
}

// Stored keys are hashes of these bytes.
func TestCanonicalKeepsItsBytes(t *testing.T) {
	for text, want := range map[string]string{
		`[1.0,1e2,-0,0.10,1e21,1E-22]`:           `[1,100,0,0.1,1e21,1e-22]`,
		`{"b":1,"a":{"y":null,"x":true}}`:        `{"a":{"x":true,"y":null},"b":1}`,
		`{"😀":"\u0041\/<\u2028","ﬁ":"\u001F\n"}`: `{"ﬁ":"\u001f\n","😀":"A/<` + "\u2028" + `"}`,
		`{"n":1000000000000000000000}`:           `{"n":1e21}`,
		`{"a":1.0, "a":2}`:                       `{"a":1.0, "a":2}`,
	} {
		if got := (schema.Arguments{JSON: []byte(text)}).Canonical(); string(got) != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func BenchmarkPrepareLargest(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(largeCalls)) {
		b.Run(name, func(b *testing.B) {
			s, arguments := largeCalls[name].build(b, 4<<20)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := s.Prepare(arguments); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
