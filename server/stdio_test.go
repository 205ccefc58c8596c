package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/server"
)

func handshake(version string) string {
	return `{"jsonrpc":"2.0","id":"hello","method":"initialize","params":{"protocolVersion":"` + version +
		`","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}` + "\n"
}

// callLine has its id last, as Python's client writes it.
func callLine(id any, tool, arguments string) string {
	const format = `{"method":"tools/call","params":{"name":%q,"arguments":%s},"jsonrpc":"2.0","id":%v}` + "\n"
	return fmt.Sprintf(format, tool, arguments, id)
}

// pipeIn serves input to its end, and returns the answers but the handshake's.
func (s *shop) pipeIn(t *testing.T, input string) []string {
	t.Helper()
	var out bytes.Buffer
	if err := s.ServeStdio(t.Context(), strings.NewReader(input), &out, server.StdioOptions{}); err != nil {
		t.Fatal(err)
	}
	lines := slices.Collect(strings.Lines(out.String()))
	for _, line := range lines {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON on stdout: %q", line)
		}
	}
	return slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, `"id":"hello"`) })
}

var (
	tooLarge = callLine(7, "echo", `{"value":"`+strings.Repeat(`\"[`, 2<<20)+`"}`)
	tooDeep  = callLine(7, "echo", `{"value":`+strings.Repeat("[", 20_000)+strings.Repeat("]", 20_000)+`}`)
)

func TestStdioSurvivesAnyLine(t *testing.T) {
	for name, c := range map[string]struct{ line, want string }{
		"not JSON":       {"hello\n", `"id":null,"error":{"code":-32700`},
		"cut short":      {`{"jsonrpc":"2.0","id":7` + "\n", `"id":null,"error":{"code":-32700`},
		"no version":     {`{"id":7,"method":"ping"}` + "\n", `"id":7,"error":{"code":-32600`},
		"no method":      {`{"jsonrpc":"2.0","id":7}` + "\n", `"id":7,"error":{"code":-32600`},
		"a number":       {"5\n", `"id":null,"error":{"code":-32600`},
		"object id":      {`{"jsonrpc":"2.0","id":{},"method":"ping"}` + "\n", `"id":null,"error":{"code":-32600`},
		"null id":        {`{"jsonrpc":"2.0","id":null,"method":"ping"}` + "\n", `"id":null,"error":{"code":-32600`},
		"batch":          {`[{"jsonrpc":"2.0","id":7,"method":"ping"}]` + "\n", `"id":null,"error":{"code":-32600`},
		"unknown method": {`{"jsonrpc":"2.0","id":7,"method":"nope"}` + "\n", `"id":7,"error":{"code":-32601`},
		"bad params": {
			`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":[1]}` + "\n", `"id":7,"error":{"code":-32602`,
		},
		"no params": {`{"jsonrpc":"2.0","id":7,"method":"tools/call"}` + "\n", `"id":7,"error":{"code":-32600`},
		"too large": {
			tooLarge, `"id":7,"error":{"code":-32600,"message":"the request is larger than the limit of 4 MiB`,
		},
		"too deep": {
			tooDeep, `"id":7,"error":{"code":-32600,"message":"the request is nested deeper than the limit of 64`,
		},
		"a huge _meta": {
			callLine(7, "draw", `{},"_meta":{"a":[`+strings.Repeat("{},", 1<<20)+`1]}`),
			`"id":7,"error":{"code":-32600,"message":"apart from a tool's arguments, the request is larger`,
		},
		"a huge id": {
			callLine(`"`+strings.Repeat("7", 1<<20)+`"`, "draw", `{}`),
			`"id":null,"error":{"code":-32600,"message":"apart from a tool's arguments`,
		},
		"a long batch":   {"[" + strings.Repeat("1,", 100) + "1]\n", "more than the limit of 100 messages"},
		"large nonsense": {callLine(7, "echo", strings.Repeat("x", 1<<20)), `"id":7,"error":{"code":-32700`},
		"many brackets":  {callLine(7, "echo", `{"value":"`+strings.Repeat("[", 100)+`"}`), `"id":7,"result"`},
		"duplicate key":  {callLine(7, "echo", `{"value":1,"value":2}`), `tool-args-invalid`},
		"null arguments": {callLine(7, "draw", `null`), `"id":7,"result"`},
		"long id": {
			`{"jsonrpc":"2.0","id":9007199254740993,"method":"ping"}` + "\n", `"id":9007199254740993,"result"`,
		},
		"BOM and CRLF": {"\uFEFF" + `{"jsonrpc":"2.0","id":7,"method":"ping"} ` + "\r\n", `"id":7,"result"`},
		"blank":        {"\r\n\n", ""},
		"a response":   {`{"jsonrpc":"2.0","id":7,"result":{}}` + "\n", ""},
		"a bad cancel": {`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":[]}}` + "\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The last line has no line break, and is answered although the input has ended.
			last := strings.TrimSpace(callLine(99, "echo", `{"value":"still here"}`))
			answers := openShop(t, executor.Options{}, server.Options{}).pipeIn(t, handshake("2025-11-25")+c.line+last)
			others := slices.DeleteFunc(slices.Clone(answers), func(line string) bool {
				return strings.Contains(line, "still here")
			})
			if len(others) != len(answers)-1 {
				t.Errorf("the next line was not served: %q", answers)
			}
			if got := strings.Join(others, ""); !strings.Contains(got, c.want) || len(others) != min(1, len(c.want)) {
				t.Errorf("answer = %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestStdioAnswersABatchWhereTheProtocolHasThem(t *testing.T) {
	batch := `[{"jsonrpc":"2.0","method":"notifications/initialized"},5,{"jsonrpc":"2.0","id":7,"method":"ping"}]`
	answers := openShop(t, executor.Options{}, server.Options{}).pipeIn(t, handshake("2025-03-26")+batch)
	var parts []json.RawMessage
	if len(answers) != 1 || json.Unmarshal([]byte(answers[0]), &parts) != nil || len(parts) != 2 ||
		string(parts[1]) != `{"jsonrpc":"2.0","id":7,"result":{}}` {
		t.Errorf("answers = %q", answers)
	}
}

func TestHTTPRefusesPastALimitWithoutAnErrorStatus(t *testing.T) {
	web := httptest.NewServer(openShop(t, executor.Options{}, server.Options{}).Handler(server.HTTPOptions{}))
	defer web.Close()
	for body, want := range map[string]string{tooLarge: "4 MiB", tooDeep: "64 levels"} {
		resp, err := http.Post(web.URL, "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		answer, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		refusedByID := bytes.Contains(answer, []byte(`"id":7,"error"`))
		if resp.StatusCode != http.StatusOK || !refusedByID || !bytes.Contains(answer, []byte(want)) {
			t.Errorf("%d %s", resp.StatusCode, answer)
		}
	}
}

func TestEndOfInputLeavesTheInboxAndSpendsAHeldApproval(t *testing.T) {
	s := openShop(t, executor.Options{Port: &approval.Inbox{}, AnswerWithin: executor.HoldOpen}, server.Options{})
	input := handshake("2025-11-25") + callLine(1, "pay", `{}`)
	if got := s.pipeIn(t, input); len(got) != 1 || !strings.Contains(got[0], "approval-pending") {
		t.Fatalf("first = %q", got)
	}
	s.approveOnly(t)
	if got := s.pipeIn(t, input); len(got) != 1 || !strings.Contains(got[0], "payment 1") {
		t.Errorf("second = %q", got)
	}
}

// refusing fails to write anything that has the word in it.
type refusing string

func (word refusing) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(word)) {
		return 0, io.ErrClosedPipe
	}
	return len(p), nil
}

func TestAnOutcomeThatWasNotWrittenIsKept(t *testing.T) {
	var asked atomic.Int32
	decide := func(context.Context, approval.Request) (approval.Decision, error) {
		asked.Add(1)
		return approval.Decision{Approved: true}, nil
	}
	s := openShop(t, executor.Options{Port: approval.Func(decide)}, server.Options{})
	input := handshake("2025-11-25") + callLine(1, "pay", `{}`)
	in := strings.NewReader(input)
	if err := s.ServeStdio(t.Context(), in, refusing("payment"), server.StdioOptions{}); err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"payment 1", "payment 2"} {
		if got := s.pipeIn(t, input); !strings.Contains(got[0], want) || int(asked.Load()) != i+1 {
			t.Errorf("got %q with the port asked %d times; want %s", got, asked.Load(), want)
		}
	}
}

func TestADeadClientStopsWaiting(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a closed pipe shows only at the next write")
	}
	s := openShop(t, executor.Options{AnswerWithin: executor.HoldOpen}, server.Options{})
	clientIn, out, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	go func() {
		<-s.hanging
		clientIn.Close()
	}()
	in := strings.NewReader(handshake("2025-11-25") + callLine(1, "hang", `{}`))
	if err := s.ServeStdio(t.Context(), in, out, server.StdioOptions{}); err != nil {
		t.Fatal(err)
	}
	<-s.hungUp
}

func TestACancelledCallGetsNoAnswerAndAnIDIsUsedOnce(t *testing.T) {
	s := openShop(t, executor.Options{AnswerWithin: executor.HoldOpen}, server.Options{})
	cancel := `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	got := s.pipeIn(t, handshake("2025-11-25")+callLine(1, "hang", `{}`)+callLine(1, "draw", `{}`)+cancel)
	if len(got) != 1 || !strings.Contains(got[0], `"id":null,"error":{"code":-32600,"message":"the id is in use`) {
		t.Errorf("answers = %q", got)
	}
}
