package server_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/testkit/mutate"
	"github.com/mcptools/mcp-tools/server"
)

// FuzzStdio sends any text, also padded to the size at which only its outline is decoded.
func FuzzStdio(f *testing.F) {
	mutate.AddCorpus(f, 1000,
		callLine(7, "echo", `{"value":"a\"},]\\"}`),
		callLine(`"x"`, "echo", `{"value":{"arguments":[1,{"params":null}]}}`),
		`[{"jsonrpc":"2.0","id":1,"method":"ping"},`+strings.TrimSpace(callLine(2, "echo", `{"value":1}`))+"]\n",
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"+`{"jsonrpc":"2.0","id":3,"method":"tools/list"}`,
	)
	f.Fuzz(func(t *testing.T, text string) {
		results := func(text string) (ids []string) {
			const last = `{"jsonrpc":"2.0","id":"the last","method":"ping"}` + "\n"
			shop := openShop(t, executor.Options{}, server.Options{})
			for _, line := range shop.pipeIn(t, handshake("2025-03-26")+text+"\n"+last) {
				var answer struct{ ID, Result json.RawMessage }
				if json.Unmarshal([]byte(line), &answer) == nil && answer.Result != nil {
					ids = append(ids, string(answer.ID)+string(answer.Result))
				}
			}
			if !slices.Contains(ids, `"the last"{}`) {
				t.Fatalf("the line after %.200q was not answered", text)
			}
			slices.Sort(ids)
			return ids
		}
		small := results(text)
		// Spaces in the arguments make a request large, and change nothing else.
		const arguments = `,"arguments":{`
		large := results(strings.Replace(text, arguments, arguments+strings.Repeat(" ", 70<<10), 1))
		if json.Valid([]byte(text)) && len(text) < 1<<10 && !slices.Equal(small, large) {
			t.Fatalf("%q got %q, and when padded %q", text, small, large)
		}
	})
}
