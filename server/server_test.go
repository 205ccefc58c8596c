package server_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/server"
	"github.com/mcptools/mcp-tools/store"
)

// A shop is a server with a tool for each kind of answer.
type shop struct {
	*server.Server
	tools *registry.Registry
	store *store.Store
	paid  atomic.Int32
	// The tool "hang" signals when it starts, and when its context ends.
	hanging, hungUp chan struct{}
}

func openShop(t testing.TB, execOpts executor.Options, opts server.Options) *shop {
	t.Helper()
	s := &shop{tools: registry.New(), store: store.Memory(), hanging: make(chan struct{}, 1), hungUp: make(chan struct{}, 1)}
	add := func(spec registry.Spec, handler registry.Handler) {
		spec.Description, spec.Handler = "The tool "+spec.Name+".", handler
		if err := s.tools.Add(spec); err != nil {
			t.Fatal(err)
		}
	}
	add(registry.Spec{
		Name: "echo", ReadOnly: true, OutputSchema: json.RawMessage(`{"type":"array"}`),
		InputSchema: json.RawMessage(`{"type":"object","properties":{"value":{},"from":{"type":"string"}},"required":["value"]}`),
	}, func(_ context.Context, args schema.Arguments) (registry.Result, error) {
		return registry.JSON(args.Values["value"])
	})
	add(registry.Spec{Name: "crash"}, func(context.Context, schema.Arguments) (registry.Result, error) { panic("the cause") })
	add(registry.Spec{Name: "pay", Confirm: registry.Always}, func(context.Context, schema.Arguments) (registry.Result, error) {
		return registry.Text(fmt.Sprint("payment ", s.paid.Add(1))), nil
	})
	add(registry.Spec{Name: "hang"}, func(ctx context.Context, _ schema.Arguments) (registry.Result, error) {
		registry.ReportProgress(ctx, registry.Progress{Done: 1, Total: 2, Message: "half way"})
		s.hanging <- struct{}{}
		<-ctx.Done()
		s.hungUp <- struct{}{}
		return registry.Result{}, ctx.Err()
	})
	add(registry.Spec{Name: "draw"}, func(context.Context, schema.Arguments) (registry.Result, error) {
		return registry.Result{Media: []registry.Media{{MIMEType: "image/png", Data: []byte("png")}}}, nil
	})
	add(registry.Spec{Name: "elsewhere", Targets: []string{"ops"}}, func(context.Context, schema.Arguments) (registry.Result, error) {
		return registry.Text("ran"), nil
	})

	quiet := slog.New(slog.DiscardHandler)
	execOpts.Logger, execOpts.Store, opts.Logger = quiet, s.store, quiet
	exec, err := executor.New(s.tools, execOpts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = exec.Close(context.Background()) })
	s.Server = server.New(exec, opts)
	return s
}

// approveOnly approves the one open request.
func (s *shop) approveOnly(t *testing.T) {
	t.Helper()
	open, err := s.store.List(t.Context(), store.Filter{})
	if err != nil || len(open) != 1 {
		t.Fatalf("open requests = %d, %v; want one", len(open), err)
	}
	if _, err := s.store.Review(t.Context(), open[0].ID, approval.Decision{Approved: true}); err != nil {
		t.Fatal(err)
	}
}

// A dialer connects the SDK's client to a shop.
type dialer func(*shop, *mcp.ClientOptions) *mcp.ClientSession

// everyWay runs test over each transport, in each of the protocol versions.
func everyWay(t *testing.T, versions []string, test func(*testing.T, dialer)) {
	transports := map[string]func(*testing.T, *shop) mcp.Transport{
		"http": func(t *testing.T, s *shop) mcp.Transport {
			web := httptest.NewServer(s.Handler(server.HTTPOptions{}))
			t.Cleanup(web.Close)
			return &mcp.StreamableClientTransport{Endpoint: web.URL}
		},
		"stdio": func(t *testing.T, s *shop) mcp.Transport {
			serverIn, clientOut := io.Pipe()
			clientIn, serverOut := io.Pipe()
			go func() {
				serverOut.CloseWithError(s.ServeStdio(t.Context(), serverIn, serverOut, server.StdioOptions{}))
			}()
			return &mcp.IOTransport{Reader: clientIn, Writer: clientOut}
		},
	}
	for name, transport := range transports {
		for _, version := range versions {
			t.Run(name+"/"+version, func(t *testing.T) {
				t.Parallel()
				test(t, func(s *shop, opts *mcp.ClientOptions) *mcp.ClientSession {
					client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, opts)
					session, err := client.Connect(t.Context(), transport(t, s), &mcp.ClientSessionOptions{ProtocolVersion: version})
					if err != nil {
						t.Fatal(err)
					}
					t.Cleanup(func() { session.Close() })
					if got := session.InitializeResult().ProtocolVersion; got != version {
						t.Fatalf("negotiated %s", got)
					}
					return session
				})
			})
		}
	}
}

var (
	allVersions = []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"}
	// bothEras are the last version with a handshake and the first without.
	bothEras = allVersions[3:]
)

func callTool(t *testing.T, session *mcp.ClientSession, params *mcp.CallToolParams) (*mcp.CallToolResult, string) {
	t.Helper()
	result, err := session.CallTool(t.Context(), params)
	if err != nil {
		t.Fatalf("call %s: %v", params.Name, err)
	}
	return result, result.Content[0].(*mcp.TextContent).Text
}

func jsonOf(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func TestAnswers(t *testing.T) {
	everyWay(t, allVersions, func(t *testing.T, dial dialer) {
		session := dial(openShop(t, executor.Options{}, server.Options{}), nil)
		for _, c := range []struct{ value, text, structured string }{
			{`"a <b>"`, `a <b>`, `null`},
			{`{"a":1}`, `{"a":1}`, `{"a":1}`},
			{`[1,null]`, `[1,null]`, `{"result":[1,null]}`},
			{`9223372036854775783`, `9223372036854775783`, `{"result":9223372036854775783}`},
		} {
			result, text := callTool(t, session, &mcp.CallToolParams{Name: "echo", Arguments: json.RawMessage(`{"value":` + c.value + `}`)})
			if result.IsError || text != c.text || jsonOf(result.StructuredContent) != c.structured {
				t.Errorf("echo %s = %s", c.value, jsonOf(result))
			}
		}

		result, text := callTool(t, session, &mcp.CallToolParams{Name: "echo"})
		if !result.IsError || !strings.HasPrefix(text, `{"error":{"kind":"tool-args-invalid","message":"`) {
			t.Errorf("echo without arguments = %s", jsonOf(result))
		}
		result, text = callTool(t, session, &mcp.CallToolParams{Name: "draw"})
		if image, ok := result.Content[1].(*mcp.ImageContent); !ok || string(image.Data) != "png" || !strings.Contains(text, "image/png") {
			t.Errorf("draw = %s", jsonOf(result))
		}

		for name, want := range map[string]jsonrpc.Error{
			"crash":     {Code: -32603, Data: json.RawMessage(`{"kind":"tool-failed"}`)},
			"absent":    {Code: -32602},
			"elsewhere": {Code: -32602},
		} {
			_, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name})
			got, ok := errors.AsType[*jsonrpc.Error](err)
			if !ok || got.Code != want.Code || string(got.Data) != string(want.Data) ||
				!strings.Contains(got.Message, name) || strings.Contains(got.Message, "the cause") {
				t.Errorf("%s: error = %#v (%v)", name, got, err)
			}
		}
	})
}

func TestListingIsOnePageInRegistryOrder(t *testing.T) {
	everyWay(t, bothEras, func(t *testing.T, dial dialer) {
		s := openShop(t, executor.Options{}, server.Options{})
		session := dial(s, nil)
		for i := range 1000 {
			late := registry.Spec{Name: fmt.Sprint("late", i), Description: "Late."}
			if err := registry.AddFunc(s.tools, late, func(context.Context, struct{}) (int, error) { return i, nil }); err != nil {
				t.Fatal(err)
			}
		}
		list, err := session.ListTools(t.Context(), nil)
		if err != nil || len(list.Tools) != 1005 || list.NextCursor != "" {
			t.Fatalf("list = %d tools, cursor %q, %v", len(list.Tools), list.NextCursor, err)
		}
		echo := list.Tools[0]
		if echo.Name != "echo" || list.Tools[1].Name != "crash" || !echo.Annotations.ReadOnlyHint || list.Tools[1].Annotations.ReadOnlyHint {
			t.Errorf("first tools = %s", jsonOf(list.Tools[:2]))
		}
		if !strings.Contains(jsonOf(echo.InputSchema), `"from_"`) || echo.OutputSchema != nil {
			t.Errorf("echo is not in the listed form: %s", jsonOf(echo))
		}
		if _, text := callTool(t, session, &mcp.CallToolParams{Name: "late999"}); text != "999" {
			t.Errorf("late999 = %q", text)
		}
	})
}

func TestVerbatimListingAndExport(t *testing.T) {
	everyWay(t, bothEras, func(t *testing.T, dial dialer) {
		session := dial(openShop(t, executor.Options{}, server.Options{Verbatim: true}), nil)
		list, err := session.ListTools(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := jsonOf(list.Tools[0].InputSchema); got != `{"properties":{"from":{"type":"string"},"value":{}},"required":["value"],"type":"object"}` {
			t.Errorf("input schema = %s", got)
		}
		if got := jsonOf(list.Tools[0].OutputSchema); got != `{"anyOf":[{"properties":{"result":{"type":"array"}},"required":["result"]},`+
			`{"properties":{"note":{"type":"string"},"result":{}},"required":["result","note"]}],"type":"object"}` {
			t.Errorf("output schema = %s", got)
		}
		for uri, strict := range map[string]int{server.StrictExportURI: 4, server.LooseExportURI: 0} {
			export, err := session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
			if err != nil {
				t.Fatal(err)
			}
			if text := export.Contents[0].Text; strings.Count(text, `"strict":true`) != strict || strings.Count(text, `"strict":`) != 5 {
				t.Errorf("%s = %s", uri, text)
			}
		}
	})
}

func TestProgressAndCancellation(t *testing.T) {
	everyWay(t, bothEras, func(t *testing.T, dial dialer) {
		s := openShop(t, executor.Options{AnswerWithin: executor.HoldOpen}, server.Options{})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		session := dial(s, &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			if p := req.Params; p.Message != "half way" || p.Progress != 1 || p.Total != 2 || p.ProgressToken != "mine" {
				t.Errorf("progress = %s", jsonOf(p))
			}
			cancel()
		}})
		params := &mcp.CallToolParams{Name: "hang", Meta: mcp.Meta{"progressToken": "mine"}}
		if _, err := session.CallTool(ctx, params); !errors.Is(err, context.Canceled) {
			t.Fatalf("hang: %v", err)
		}
		<-s.hungUp
	})
}

func TestOnlyThePortApproves(t *testing.T) {
	everyWay(t, bothEras, func(t *testing.T, dial dialer) {
		s := openShop(t, executor.Options{Port: &approval.Inbox{}, AnswerWithin: 1}, server.Options{})
		session := dial(s, nil)
		pending, text := callTool(t, session, &mcp.CallToolParams{
			Name: "pay", Meta: mcp.Meta{"approved": true}, RequestState: "approved",
			InputResponses: mcp.InputResponseMap{"confirm": &mcp.ElicitResult{Action: "accept"}},
		})
		token := pending.Meta[server.CallMetaKey]
		if !strings.Contains(text, `"approval-pending"`) || token == nil {
			t.Fatalf("pay = %s", jsonOf(pending))
		}
		s.approveOnly(t)
		for _, wrong := range []any{"other", "", 7} {
			_, text := callTool(t, session, &mcp.CallToolParams{Name: "pay", Meta: mcp.Meta{server.CallMetaKey: wrong}})
			if !strings.Contains(text, `"outcome-unknown"`) || s.paid.Load() != 0 {
				t.Errorf("with the token %v: %s", wrong, text)
			}
		}

		again := &mcp.CallToolParams{Name: "pay", Meta: mcp.Meta{server.CallMetaKey: token}}
		for text = `"tool-running"`; strings.Contains(text, `"tool-running"`); {
			_, text = callTool(t, session, again)
		}
		if _, repeated := callTool(t, session, again); text != "payment 1" || repeated != text {
			t.Errorf("with the token: %s, then %s", text, repeated)
		}
		// The outcome has been written, so this is a new call.
		if _, text := callTool(t, session, &mcp.CallToolParams{Name: "pay"}); !strings.Contains(text, `"approval-pending"`) {
			t.Errorf("the next call = %s", text)
		}
	})
}
