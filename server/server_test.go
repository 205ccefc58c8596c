package server_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http/httptest"
	"sync/atomic"
	"testing"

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
	exec  *executor.Executor
	tools *registry.Registry
	store *store.Store
	paid  atomic.Int32
	// The tool "hang" signals when it starts, and when its context ends.
	hanging, hungUp chan struct{}
}

func openShop(t testing.TB, execOpts executor.Options, opts server.Options) *shop {
	t.Helper()
	s := &shop{
		tools: registry.New(), store: store.Memory(),
		hanging: make(chan struct{}, 1), hungUp: make(chan struct{}, 1),
	}
	add := func(spec registry.Spec, handler registry.Handler) {
		spec.Description, spec.Handler = "The tool "+spec.Name+".", handler
		if err := s.tools.Add(spec); err != nil {
			t.Fatal(err)
		}
	}
	add(registry.Spec{
		Name: "echo", ReadOnly: true, OutputSchema: json.RawMessage(`{"type":"array"}`),
		InputSchema: json.RawMessage(
			`{"type":"object","properties":{"value":{},"from":{"type":"string"}},"required":["value"]}`),
	}, func(_ context.Context, args schema.Arguments) (registry.Result, error) {
		return registry.JSON(args.Values["value"])
	})
	add(registry.Spec{Name: "crash"}, func(context.Context, schema.Arguments) (registry.Result, error) {
		panic("the cause")
	})
	pay := registry.Spec{Name: "pay", Confirm: registry.Always}
	add(pay, func(context.Context, schema.Arguments) (registry.Result, error) {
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
	elsewhere := registry.Spec{Name: "elsewhere", Targets: []string{"ops"}}
	add(elsewhere, func(context.Context, schema.Arguments) (registry.Result, error) {
		return registry.Text("ran"), nil
	})

	quiet := slog.New(slog.DiscardHandler)
	execOpts.Logger, execOpts.Store, opts.Logger = quiet, s.store, quiet
	exec, err := executor.New(s.tools, execOpts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = exec.Close(context.Background()) })
	s.exec, s.Server = exec, server.New(exec, opts)
	return s
}

// approveOnly approves the one open request.
func (s *shop) approveOnly(t *testing.T) {
	t.Helper()
	s.decideOnly(t, approval.Decision{Approved: true})
}

func (s *shop) decideOnly(t *testing.T, decision approval.Decision) {
	t.Helper()
	open, err := s.store.List(t.Context(), store.Filter{})
	if err != nil || len(open) != 1 {
		t.Fatalf("open requests = %d, %v; want one", len(open), err)
	}
	if _, err := s.store.Review(t.Context(), open[0].ID, decision); err != nil {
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
					sessionOpts := &mcp.ClientSessionOptions{ProtocolVersion: version}
					session, err := client.Connect(t.Context(), transport(t, s), sessionOpts)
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

func TestTheSDKsClientIsServedInEveryVersion(t *testing.T) {
	everyWay(t, allVersions, func(t *testing.T, dial dialer) {
		session := dial(openShop(t, executor.Options{}, server.Options{}), nil)
		params := &mcp.CallToolParams{Name: "echo", Arguments: map[string]any{"value": []int{1}}}
		result, text := callTool(t, session, params)
		if result.IsError || text != "[1]" || jsonOf(result.StructuredContent) != `{"result":[1]}` {
			t.Errorf("echo = %s", jsonOf(result))
		}
	})
}

func TestListingIsOnePageInRegistryOrder(t *testing.T) {
	everyWay(t, bothEras, func(t *testing.T, dial dialer) {
		s := openShop(t, executor.Options{}, server.Options{})
		session := dial(s, nil)
		for i := range 1000 {
			late := registry.Spec{Name: fmt.Sprint("late", i), Description: "Late."}
			handler := func(context.Context, struct{}) (int, error) { return i, nil }
			if err := registry.AddFunc(s.tools, late, handler); err != nil {
				t.Fatal(err)
			}
		}
		list, err := session.ListTools(t.Context(), nil)
		if err != nil || len(list.Tools) != 1005 || list.NextCursor != "" {
			t.Fatalf("list = %d tools, cursor %q, %v", len(list.Tools), list.NextCursor, err)
		}
		if list.Tools[0].Name != "echo" || list.Tools[1004].Name != "late999" {
			t.Errorf("the list runs from %s to %s", list.Tools[0].Name, list.Tools[1004].Name)
		}
		if _, text := callTool(t, session, &mcp.CallToolParams{Name: "late999"}); text != "999" {
			t.Errorf("late999 = %q", text)
		}
	})
}

func TestProgressAndCancellation(t *testing.T) {
	everyWay(t, bothEras, func(t *testing.T, dial dialer) {
		s := openShop(t, executor.Options{AnswerWithin: executor.HoldOpen}, server.Options{})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		onProgress := func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			p := req.Params
			if p.Message != "half way" || p.Progress != 1 || p.Total != 2 || p.ProgressToken != "mine" {
				t.Errorf("progress = %s", jsonOf(p))
			}
			cancel()
		}
		session := dial(s, &mcp.ClientOptions{ProgressNotificationHandler: onProgress})
		params := &mcp.CallToolParams{Name: "hang", Meta: mcp.Meta{"progressToken": "mine"}}
		if _, err := session.CallTool(ctx, params); !errors.Is(err, context.Canceled) {
			t.Fatalf("hang: %v", err)
		}
		<-s.hungUp
	})
}
