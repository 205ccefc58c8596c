package upstream

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// TestMain can play an upstream on stdio that writes its JSON by hand.
func TestMain(m *testing.M) {
	if mode := os.Getenv("FAKE_UPSTREAM"); mode != "" {
		playUpstream(mode)
		return
	}
	goleak.VerifyTestMain(m)
}

const exactSchema = `{"type":"object","properties":{"z":{"maximum":9007199254740993},"a":{"default":1.10}}}`

var pages = map[string]string{
	"": `{"nextCursor":"2","tools":[
		{"name":"echo","description":"Echoes.","inputSchema":` + exactSchema + `,"outputSchema":` + exactSchema + `,
			"annotations":{"readOnlyHint":true,"idempotentHint":true}},
		null, {"name":"broken","inputSchema":"none"},
		{"name":"files/read","title":"Read a file","description":7}]}`,
	"2": `{"tools":[{"name":"echo"},{"name":"answer"},{"name":"pid"},{"name":"crash"},{"name":"slow"},
		{"name":"cancelled"},{"name":"busy"},{"name":"quit"},{"name":"flood"},{"name":"raw"}]}`,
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
	progress := func(token json.RawMessage, done int, message string) {
		fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/progress",`+
			`"params":{"progressToken":%s,"progress":%d,"total":4,"message":%q}}`+"\n", token, done, message)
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
		var args struct {
			Count, Size int
			Line        string
		}
		_ = json.Unmarshal(req.Params.Arguments, &args)
		switch id := string(req.ID); req.Method + " " + req.Params.Name {
		case "ping ":
			if mode != "ignores pings" {
				reply(id, `{}`)
			}
		case "initialize ":
			appendTo("starts")
			waitWhileExists("hold-start")
			if mode == "dies" {
				fmt.Fprintln(os.Stderr, "No module named 'mcp'")
				os.Exit(3)
			}
			if mode != "silent" {
				reply(id, `{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},
					"serverInfo":{"name":"fake","version":"1"}}`)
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
			appendTo("crashes")
			fmt.Fprintln(os.Stderr, "out of luck")
			os.Exit(1)
		case "tools/call slow":
			progress(req.Params.Meta.ProgressToken, 1, "begun")
		case "tools/call busy":
			progress(req.Params.Meta.ProgressToken, 1, "begun")
			waitWhileExists("hold-call")
			text(id, os.Getpid())
		case "tools/call quit": // Dies once the next message has been written, without having read it.
			text(id, "bye")
			_, _ = os.Stdin.Read(make([]byte, 1))
			os.Exit(0)
		case "tools/call flood":
			for i := range args.Count {
				progress(req.Params.Meta.ProgressToken, i+1, strings.Repeat("x", args.Size))
			}
			text(id, "done")
		case "tools/call raw":
			fmt.Println(strings.NewReplacer("ID", id, "PAD", strings.Repeat("x", args.Size)).Replace(args.Line))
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

func appendTo(name string) {
	log, _ := os.OpenFile(name, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	defer log.Close()
	fmt.Fprint(log, "x")
}

func waitWhileExists(name string) {
	for {
		if _, err := os.Stat(name); err != nil {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}
