package upstream

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/internal/testkit/backendtest"
)

// withoutHandshake connects to a server that speaks only MCP 2026-07-28, and refuses initialize with code.
func withoutHandshake(t *testing.T, sdk *mcp.Server, code int) *Server {
	handler := overHTTP(sdk)
	return connect(t, Settings{URL: listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(versionHeader) <= handshakeVersion {
			writeError(w, http.StatusBadRequest, "1", code)
			return
		}
		handler.ServeHTTP(w, r)
	}).URL})
}

func TestEachRefusalOfTheHandshakeLeadsToTheNewerVersion(t *testing.T) {
	for _, code := range []int{-32020, -32021, -32022, -32600, -32601, -32602} {
		sdk := sdkServer(func(_ context.Context, req *mcp.CallToolRequest) string {
			return req.Extra.Header.Get(versionHeader)
		})
		backendtest.Expect(t, call(t, withoutHandshake(t, sdk, code), "pay", `{}`), "2026-07-28")
	}
}

// go-sdk's server refuses a call whose headers differ from its arguments.
func TestArgumentsAreRepeatedInTheirHeaders(t *testing.T) {
	sdk := mcp.NewServer(&mcp.Implementation{Name: "sdk"}, nil)
	sdk.AddTool(&mcp.Tool{Name: "route", InputSchema: json.RawMessage(`{"type":"object","properties":{
		"region":{"type":"string","x-mcp-header":"Region"}, "any":true,
		"to":{"type":"object","properties":{
			"n":{"type":"integer","x-mcp-header":"N"}, "dry":{"type":"boolean","x-mcp-header":"dry"}}}}}`)},
		func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			h := req.Extra.Header
			return textResult(fmt.Sprint(h["Mcp-Param-Region"], h["Mcp-Param-N"], h["Mcp-Param-Dry"])), nil
		})
	server := withoutHandshake(t, sdk, mcp.CodeHeaderMismatch)
	for arguments, want := range map[string]string{
		`{"region":"eu","to":{"n":1.2e1,"dry":false}}`: "[eu] [12] [false]",
		`{"region":null}`:              "[] [] []",
		`{"region":"é"}`:               "[=?base64?w6k=?=] [] []",
		`{"region":" a"}`:              "[=?base64?IGE=?=] [] []",
		`{"region":"a\r\nX-Evil: 1"}`:  "[=?base64?YQ0KWC1FdmlsOiAx?=] [] []",
		`{"region":"=?base64?YQ==?="}`: "[=?base64?PT9iYXNlNjQ/WVE9PT89?=] [] []",
	} {
		backendtest.Expect(t, call(t, server, "route", arguments), want)
	}
}

func TestToolsThatCannotBeCalledAreLeftOut(t *testing.T) {
	withHeader := func(name, kind, header string) json.RawMessage {
		return fmt.Appendf(nil, `{"name":%q,"inputSchema":{"properties":{"a":{"type":"string","x-mcp-header":"A"},`+
			`"b":{"type":%q,"x-mcp-header":%q}}}}`, name, kind, header)
	}
	server := &Server{settings: Settings{Name: "s"}}
	server.listing.Store(&listing{withParamHeaders: true, entries: []json.RawMessage{
		withHeader("twice", "string", "a"), withHeader("space", "string", "B C"), withHeader("float", "number", "B"),
		[]byte(`{"name":"task","execution":{"taskSupport":"required"}}`),
		[]byte(`{"name":"either","description":"Works.","execution":{"taskSupport":"optional"}}`),
	}})
	backendtest.Expect(t, describe(server, backend.Selection{}), `either: Works.
tool "twice" is left out: the x-mcp-header of "b" is used twice
tool "space" is left out: the x-mcp-header of "b" is not a header's name
tool "float" is left out: the x-mcp-header of "b" is on neither a string, an integer nor a boolean
tool "task" is left out: it runs only as an MCP task, which is not supported`)
}

func TestTitleAndHintsAreKept(t *testing.T) {
	sdk := mcp.NewServer(&mcp.Implementation{Name: "sdk"}, nil)
	sdk.AddTool(&mcp.Tool{
		Name: "add", Title: "Add a note", InputSchema: map[string]any{"type": "object"},
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(true)},
	}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return textResult(""), nil })
	specs, _ := withoutHandshake(t, sdk, mcp.CodeHeaderMismatch).Tools(backend.Selection{})
	if spec := specs[0]; spec.Title != "Add a note" || *spec.Destructive || !*spec.OpenWorld {
		t.Errorf("got %+v", spec)
	}
}

func TestAnEmptyCursorIsFollowed(t *testing.T) {
	const first = `{"tools":[{"name":"a","description":"A"}],"nextCursor":""}`
	for second, want := range map[string]string{
		`{"tools":[{"name":"b","description":"B"}]}`: "a: A\nb: B",
		first:     "a: A",
		"refused": "a: A",
	} {
		h := &handServer{}
		url := listen(t, func(w http.ResponseWriter, r *http.Request) {
			var req struct{ ID json.RawMessage }
			body := bodyOf(r)
			_ = json.Unmarshal([]byte(body), &req)
			switch {
			case !strings.Contains(body, "tools/list"):
				h.ServeHTTP(w, r)
			case !strings.Contains(body, `"cursor":""`):
				writeResult(w, string(req.ID), first)
			case second == "refused":
				writeError(w, http.StatusOK, string(req.ID), jsonrpc.CodeInvalidParams)
			default:
				writeResult(w, string(req.ID), second)
			}
		}).URL
		backendtest.Expect(t, describe(connect(t, Settings{URL: url}), backend.Selection{}), want)
	}
}

func TestACallGoesOnWithItsRequestState(t *testing.T) {
	var begun atomic.Int32
	sdk := mcp.NewServer(&mcp.Implementation{Name: "sdk"}, nil)
	sdk.AddTool(&mcp.Tool{Name: "long", InputSchema: map[string]any{"type": "object"}},
		func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			state, arguments := req.Params.RequestState, string(req.Params.Arguments)
			switch {
			case state == "":
				begun.Add(1)
			case strings.Contains(arguments, "fail"):
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "the state has expired"}
			case state == "xxx":
				return textResult(state + arguments), nil
			}
			return &mcp.CallToolResult{RequestState: state + "x"}, nil
		})
	server := withoutHandshake(t, sdk, mcp.CodeHeaderMismatch)
	backendtest.Expect(t, call(t, server, "long", `{"a":1}`), `xxx{"a":1}`)
	backendtest.Expect(t, call(t, server, "long", `{"fail":1}`), "failed: ...the call began...has expired...")
	if begun.Load() != 2 {
		t.Errorf("two calls began %d times", begun.Load())
	}
}

func TestStartTimeoutBoundsEachTransport(t *testing.T) {
	silent := listen(t, func(_ http.ResponseWriter, r *http.Request) {
		bodyOf(r)
		<-r.Context().Done()
	})
	for _, s := range []Settings{fake(t, "silent"), {URL: silent.URL}, {URL: silent.URL, SSE: true}} {
		s.StartTimeout = 50 * time.Millisecond
		_, err := Connect(t.Context(), s)
		backendtest.Expect(t, fmt.Sprint(err), "the server did not answer within 50ms; ...`start_timeout`")
	}
}
