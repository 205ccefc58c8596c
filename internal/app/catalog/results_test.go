package catalog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAToolsOwnSettingsComeBeforeTheFirstRules(t *testing.T) {
	set := open(t, write(t, `tools:
  - {name: get_a, description: d, read_only: true, cache: 1m, max_result_bytes: 100, command: [echo]}
  - {name: get_b, description: d, read_only: true, command: [echo]}
  - {name: put, description: d, command: [echo]}
rules:
  - {confirm: "!read_only"}
  - {tools: [get_*], cache: 5m, max_result_bytes: 200}
  - {max_result_bytes: 300}
`))
	var got []string
	for _, tool := range set.Registry.Tools() {
		got = append(got, fmt.Sprint(tool.Name, " ", tool.Cache, " ", tool.MaxResultBytes))
	}
	contain(t, got, fmt.Sprint("get_a ", time.Minute, " 100"), "get_b 5m0s 200", "put 0s 300")
	call := serve(t, set, false)
	contain(t, []string{call("put", `{}`)}, "approval-denied")
}

func TestCacheMistakes(t *testing.T) {
	contain(t, mistakes(t, `tools:
  - {name: writes, description: d, cache: 5m, command: [echo]}
  - {name: asks, description: d, read_only: true, confirm: true, cache: 5m, command: [echo]}
  - {name: ruled, description: d, read_only: true, command: [echo]}
  - {name: budgeted, description: d, read_only: true, cache: 5m, command: [echo]}
  - {name: plain, description: d, command: [echo]}
rules:
  - {tools: [ruled], cache: 5m}
  - {tools: [ruled], confirm: caller == "bot"}
  - {tools: [budgeted], budget: {sum: "1", max: 5, per: 1d, over: confirm}}
  - {tools: [pl*], cache: 5m}
`),
		":2: only a tool that changes nothing can be cached", ":3: asks may need approval",
		":5: budgeted may need approval", ":8: ruled may need approval", "to leave out plain")
}

func TestHelperToolMistakes(t *testing.T) {
	contain(t, mistakes(t, `helper_tools: [read_result, wait_for_call, wait_for_cal]
tools: [{name: read_result, description: d, command: [echo]}]
rules: [{tools: [wait_for_call], block: true}]
`),
		`:1: unknown value "wait_for_cal"; did you mean "wait_for_call"?`,
		`:2: the tool "read_result" has the name of one of the`, ":3: \"wait_for_call\" matches no tool; a helper tool")
}

func TestABackendKeepsAsMuchAsCanBeAnswered(t *testing.T) {
	const size = 3 << 20
	const tool = "tools: [{name: read, description: d, command: [cat, long.txt]}]\n"
	for settings, want := range map[string]string{
		"":                                     "bytes; ask for less]",
		"helper_tools: read_result":            fmt.Sprintf("of %d; for more, call read_result", size),
		"rules: [{max_result_bytes: 4000000}]": strings.Repeat("x", size),
	} {
		path := write(t, tool+settings)
		err := os.WriteFile(filepath.Join(filepath.Dir(path), "long.txt"), []byte(strings.Repeat("x", size)), 0o600)
		if err != nil {
			t.Fatal(err)
		}
		if got := serve(t, open(t, path), false)("read", `{}`); !strings.Contains(got, want) {
			t.Errorf("with %q the answer has %d bytes, and ends in %q", settings, len(got), got[max(0, len(got)-150):])
		}
	}
}
