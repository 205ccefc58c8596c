package upstream

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

// TestMain can play an upstream on stdio that writes its JSON by hand.
func TestMain(m *testing.M) {
	if mode := os.Getenv("FAKE_UPSTREAM"); mode != "" {
		playUpstream(mode)
		return
	}
	os.Exit(m.Run())
}

const exactSchema = `{"type":"object","properties":{"z":{"maximum":9007199254740993},"a":{"default":1.10}}}`

var pages = map[string]string{
	"": `{"nextCursor":"2","tools":[
		{"name":"echo","description":"Echoes.","inputSchema":` + exactSchema + `,"outputSchema":` + exactSchema + `,
			"annotations":{"readOnlyHint":true,"idempotentHint":true}},
		null, {"name":"broken","inputSchema":"none"},
		{"name":"files/read","title":"Read a file","description":7}]}`,
	"2": `{"tools":[{"name":"echo"},{"name":"answer"},{"name":"pid"},{"name":"crash"},{"name":"slow"},{"name":"cancelled"}]}`,
}

func playUpstream(mode string) {
	fmt.Println("a banner that is not JSON")
	cancelled, waiting := false, ""
	reply := func(id, result string) {
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", id, strings.ReplaceAll(result, "\n", ""))
	}
	text := func(id string, v any) {
		reply(id, fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, fmt.Sprint(v)))
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var req struct {
			ID     json.RawMessage
			Method string
			Params struct {
				Name, Cursor string
				Arguments    json.RawMessage
				Meta         struct{ ProgressToken json.RawMessage } `json:"_meta"`
			}
		}
		_ = json.Unmarshal(lines.Bytes(), &req)
		switch id := string(req.ID); req.Method + " " + req.Params.Name {
		case "initialize ":
			if mode == "dies" {
				fmt.Fprintln(os.Stderr, "No module named 'mcp'")
				os.Exit(3)
			}
			if mode != "silent" {
				reply(id, `{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"fake","version":"1"}}`)
			}
		case "tools/list ":
			if mode == "loops" {
				req.Params.Cursor = ""
			}
			reply(id, pages[req.Params.Cursor])
		case "tools/call echo", "tools/call files/read":
			text(id, req.Params.Name+" "+string(req.Params.Arguments))
		case "tools/call answer":
			reply(id, string(req.Params.Arguments))
		case "tools/call pid":
			text(id, os.Getpid())
		case "tools/call crash":
			log, _ := os.OpenFile("crashes", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
			fmt.Fprint(log, "x")
			fmt.Fprintln(os.Stderr, "out of luck")
			os.Exit(1)
		case "tools/call slow":
			fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":1,"total":4,"message":"begun"}}`+"\n",
				req.Params.Meta.ProgressToken)
		case "notifications/cancelled ":
			cancelled = true
		case "tools/call cancelled":
			waiting = id
		}
		if cancelled && waiting != "" {
			text(waiting, "yes")
			waiting = ""
		}
	}
}
