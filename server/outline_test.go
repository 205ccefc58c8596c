package server

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// trickyJSON draws JSON that is full of what the outline looks for.
func trickyJSON(t *rapid.T, depth int) string {
	words := rapid.SampledFrom([]string{`"arguments"`, `"params"`, `"\"arguments\":"`, `"},]"`, `"\\"`, `"é"`})
	space := rapid.SampledFrom([]string{"", " ", "\n\t"})
	var members []string
	switch kind := rapid.IntRange(0, min(3, depth+1)).Draw(t, "kind"); kind {
	case 0:
		return rapid.SampledFrom([]string{"0", "1", "null"}).Draw(t, "literal")
	case 1:
		return words.Draw(t, "string")
	case 2:
		for range rapid.IntRange(0, 3).Draw(t, "items") {
			members = append(members, trickyJSON(t, depth-1))
		}
		return "[" + strings.Join(members, ",") + "]"
	}
	for range rapid.IntRange(0, 3).Draw(t, "members") {
		members = append(members, words.Draw(t, "key")+space.Draw(t, "space")+":"+trickyJSON(t, depth-1))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestTheArgumentsOfALargeRequestArriveAsTheyAre(t *testing.T) {
	padding := `"` + strings.Repeat("x", smallBytes) + `"`
	rapid.Check(t, func(t *rapid.T) {
		var arguments, metas, calls []string
		for i := range rapid.IntRange(1, 3).Draw(t, "calls") {
			arguments = append(arguments, trickyJSON(t, 3))
			if i == 0 {
				arguments[0] = "[" + arguments[0] + "," + padding + "]"
			}
			metas = append(metas, trickyJSON(t, 2))
			members := rapid.Permutation([]string{`"arguments" : ` + arguments[i] + " ", `"_meta":` + metas[i]})
			calls = append(calls,
				fmt.Sprintf(`{"params":{%s},"id":%d}`, strings.Join(members.Draw(t, "order"), ","), i))
		}
		request := calls[0]
		if len(calls) > 1 {
			request = "[" + strings.Join(calls, ",") + "]"
		}

		f := &frame{budget: newBudget(func() time.Duration { return 0 })}
		_, _ = f.Write([]byte(request))
		text, refusal := f.finish()
		// A request for which there is no room is scanned in parts, as it arrives.
		var inParts outline
		for part := range slices.Chunk([]byte(request), rapid.IntRange(1, 7).Draw(t, "part")) {
			inParts.scan(part)
		}
		if !reflect.DeepEqual(inParts, f.outline) {
			t.Fatalf("scanned in parts: %+v\nwhole: %+v", inParts, f.outline)
		}
		if len(calls) == 1 {
			text = []byte("[" + string(text) + "]")
		}
		var decoded []struct {
			Params struct {
				Arguments json.RawMessage `json:"arguments"`
				Meta      json.RawMessage `json:"_meta"`
			} `json:"params"`
		}
		if err := json.Unmarshal(text, &decoded); refusal != nil || err != nil || len(decoded) != len(calls) {
			t.Fatalf("outline %s: %v, %v", text, refusal, err)
		}
		for i, call := range decoded {
			got, _ := f.arguments(t.Context(), call.Params.Arguments)
			if string(got) != arguments[i] || string(call.Params.Meta) != metas[i] {
				t.Fatalf("call %d has the arguments %.200s and the _meta %s", i, got, call.Params.Meta)
			}
		}
		f.release()
		if lent := f.budget.buffers.lent + f.budget.large.lent; lent != 0 {
			t.Fatalf("%d bytes were not given back", lent)
		}
	})
}
