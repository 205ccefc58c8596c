package server_test

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/server"
)

// reload leaves the shop with one tool, whose schema the listing rewrites.
func (s *shop) reload(t *testing.T, name, description string) {
	t.Helper()
	tools := registry.New()
	err := tools.Add(registry.Spec{
		Name: name, Description: description,
		InputSchema:  json.RawMessage(`{"type":"object","properties":{"n":{"type":"integer"}}}`),
		OutputSchema: json.RawMessage(`{"type":"object"}`),
		Handler: func(context.Context, schema.Arguments) (registry.Result, error) {
			return registry.Text("ran " + name), nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.exec.Reload(tools, executor.Options{}); err != nil {
		t.Fatal(err)
	}
}

func TestTheListingAndTheExportsFollowAReload(t *testing.T) {
	everyWay(t, bothEras, func(t *testing.T, dial dialer) {
		s := openShop(t, executor.Options{}, server.Options{})
		session := dial(s, nil)
		declared := session.InitializeResult().Capabilities.Tools.ListChanged
		if onStdio := strings.Contains(t.Name(), "stdio"); declared != onStdio {
			t.Errorf("listChanged = %v", declared)
		}
		s.reload(t, "fresh", "New.")

		if _, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "fresh"}); err != nil {
			t.Errorf("a new tool that was not listed yet: %v", err)
		}
		list, err := session.ListTools(t.Context(), nil)
		if err != nil || len(list.Tools) != 1 || list.Tools[0].Name != "fresh" {
			t.Errorf("listed %+v, %v", list, err)
		}
		export, err := session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: server.StrictExportURI})
		if err != nil {
			t.Fatal(err)
		}
		if text := export.Contents[0].Text; !strings.Contains(text, "fresh") || strings.Contains(text, "echo") {
			t.Errorf("exported %s", text)
		}
		_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "draw"})
		if err == nil || !strings.Contains(err.Error(), `unknown tool "draw"`) {
			t.Errorf("a removed tool: %v", err)
		}
	})
}

// The bubble also fails the test if a goroutine outlives the connection.
func TestAStdioClientIsNotifiedOnlyOfADifferentListing(t *testing.T) {
	for _, version := range bothEras {
		t.Run(version, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := openShop(t, executor.Options{}, server.Options{})
				serverIn, clientOut := io.Pipe()
				clientIn, serverOut := io.Pipe()
				served := make(chan error)
				go func() { served <- s.ServeStdio(t.Context(), serverIn, serverOut, server.StdioOptions{}) }()
				notified := make(chan struct{}, 10)
				client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
					ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {
						notified <- struct{}{}
					},
				})
				transport := &mcp.IOTransport{Reader: clientIn, Writer: clientOut}
				opts := &mcp.ClientSessionOptions{ProtocolVersion: version}
				session, err := client.Connect(t.Context(), transport, opts)
				if err != nil {
					t.Fatal(err)
				}
				defer session.Close()

				for _, step := range []struct {
					what   string
					change func()
					total  int
				}{
					{"nothing", func() {}, 0},
					{"other tools", func() { s.reload(t, "fresh", "New.") }, 1},
					{"the same tools", func() { s.reload(t, "fresh", "New.") }, 1},
					{"a description", func() { s.reload(t, "fresh", "Newer.") }, 2},
					{"the same form", func() { s.SetListing(false, "") }, 2},
					{"another form", func() { s.SetListing(true, "") }, 3},
				} {
					step.change()
					time.Sleep(time.Second)
					if len(notified) != step.total {
						t.Fatalf("after %s: %d notifications, want %d", step.what, len(notified), step.total)
					}
				}

				// A subscription that is still open must not keep the server from ending.
				clientOut.Close()
				if err := <-served; err != nil {
					t.Error(err)
				}
			})
		})
	}
}
