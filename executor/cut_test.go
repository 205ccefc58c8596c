package executor_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/jsoncut"
	"github.com/mcptools/mcp-tools/registry"
)

// rowList is a JSON array of count rows of 150 bytes.
func rowList(count int) string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"id":%d,"text":"%s"}`, 100000+i, strings.Repeat("x", 127))
	}
	return "[" + strings.Join(rows, ",") + "]"
}

type cutAnswer[T any] struct {
	Result    T
	Truncated bool
	Cuts      []jsoncut.Cut
	Note      string
}

// readCut calls the tool, and expects a cut JSON result that uses most of the default limit.
func readCut[T any](t *testing.T, r *rig, given registry.Result) cutAnswer[T] {
	t.Helper()
	r.returns(given, nil)
	got := r.call(r.start(), pay(five)).result
	var answer cutAnswer[T]
	check(t, json.Unmarshal(got.JSON, &answer))
	equal(t, "truncated", got.Truncated && answer.Truncated, true)
	if size := len(got.JSON); size > executor.DefaultMaxResultBytes || size < executor.DefaultMaxResultBytes-500 {
		t.Fatalf("the answer has %d bytes", size)
	}
	return answer
}

func TestALongJSONResult(t *testing.T) {
	type page struct {
		Data []struct{ Text string }
		Next string
	}
	scenario(t, "is cut between items", func(t *testing.T, r *rig) {
		got := readCut[[]any](t, r, registry.Result{JSON: []byte(rowList(3000))})
		equal(t, "cuts", got.Cuts, []jsoncut.Cut{{Unit: "items", Shown: len(got.Result), Total: 3000}})
		contains(t, got.Note, fmt.Sprintf("first %d of the 3000 items", len(got.Result)))
	})
	for _, edited := range []bool{false, true} {
		scenario(t, fmt.Sprint("keeps what stands beside its list; edited: ", edited), func(t *testing.T, r *rig) {
			if edited {
				r.port(0, edit(`{"amount":4,"to":"`+strings.Repeat("y", 5000)+`"}`))
			}
			got := readCut[page](t, r, registry.Result{JSON: []byte(`{"data":` + rowList(3000) + `,"next":"abc"}`)})
			want := jsoncut.Cut{Path: "/data", Unit: "items", Shown: len(got.Result.Data), Total: 3000}
			equal(t, "cuts", got.Cuts, []jsoncut.Cut{want})
			equal(t, "next", got.Result.Next, "abc")
		})
	}
	scenario(t, "shows part of an item that alone is too long", func(t *testing.T, r *rig) {
		given := `[{"text":"` + strings.Repeat(`é\n`, 100000) + `"},{}]`
		got := readCut[[]struct{ Text string }](t, r, registry.Result{JSON: []byte(given)})
		equal(t, "cuts", got.Cuts, []jsoncut.Cut{
			{Unit: "items", Shown: 1, Total: 2},
			{Path: "/0/text", Unit: "bytes", Shown: len(got.Result[0].Text), Total: 300000},
		})
	})
	scenario(t, "claims no total when the backend stopped reading", func(t *testing.T, r *rig) {
		output, err := backend.ReadOutput(strings.NewReader(`{"data": `+rowList(35000)+`}`), 0)
		check(t, err)
		got := readCut[page](t, r, output.Result())
		equal(t, "cuts", got.Cuts, []jsoncut.Cut{{Path: "/data", Unit: "items", Shown: len(got.Result.Data)}})
	})
	scenario(t, "says so when only its tool cut it", func(_ *testing.T, r *rig) {
		r.returns(registry.Result{JSON: []byte(`[1,2]`), Truncated: true}, nil)
		r.call(r.start(), pay(five)).is(`{"result":[1,2],"truncated":true,` +
			`"cuts":[{"path":"","unit":"items","shown":2}],` +
			`"note":"Only the first 2 items of result are shown; the output was longer."}`)
	})
}

func TestNoResultPassesTheLimit(t *testing.T) {
	scenario(t, "whatever the edit and its reason", func(t *testing.T, r *rig) {
		decision := edit(`{"amount":4,"to":"` + strings.Repeat("y", 100000) + `"}`)
		decision.Reason = strings.Repeat("why\n", 2000)
		r.port(0, decision)
		for _, given := range []registry.Result{
			registry.Text("paid"), registry.Text(strings.Repeat("\"\x01", 50000)), {JSON: []byte(rowList(500))},
		} {
			r.returns(given, nil)
			for _, r.MaxResultBytes = range []int{1, 30, 100, 400, 1024, 65536} {
				got := r.call(r.start(), pay(five)).result
				if len(got.String()) > r.MaxResultBytes || got.String() == "" {
					t.Errorf("%d bytes under a limit of %d", len(got.String()), r.MaxResultBytes)
				}
				if r.MaxResultBytes >= 1024 {
					contains(t, string(got.JSON), `"edited_arguments":{"amount":4`, "part of edited_arguments")
				}
			}
		}
	})
}
