package serve

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/server"
	"github.com/mcptools/mcp-tools/store"
)

// pipes is a listener without a network, so that a test can own the clock.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Addr() net.Addr { return &net.UnixAddr{} }

// connect serves a tool, slow, that takes an hour.
func connect(t *testing.T) net.Conn {
	logger, reg, listener := slog.New(slog.DiscardHandler), registry.New(), make(pipes)
	err := reg.Add(registry.Spec{Name: "slow", Description: "Wait.", Timeout: 2 * time.Hour,
		Handler: func(context.Context, schema.Arguments) (registry.Result, error) {
			time.Sleep(time.Hour)
			return registry.Text("at last"), nil
		}})
	if err != nil {
		t.Fatal(err)
	}
	exec, err := executor.New(reg, executor.Options{AnswerWithin: executor.HoldOpen})
	if err != nil {
		t.Fatal(err)
	}
	s, err := New(Settings{Addr: "127.0.0.1:0"}, manifest.Auth{}, logger)
	if err != nil {
		t.Fatal(err)
	}
	s.listener = listener
	served := make(chan error)
	go func() {
		served <- s.Serve(t.Context(), context.Background(), Parts{
			MCP: server.New(exec, server.Options{Logger: logger}), Executor: exec,
			Store: store.Memory(), Metrics: http.NotFoundHandler(),
		})
	}()
	t.Cleanup(func() {
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	ours, theirs := net.Pipe()
	listener <- theirs
	return ours
}

func TestConnectionsEndInTime(t *testing.T) {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"slow"}}`
	head := fmt.Sprintf("POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\nContent-Length: %d\r\n\r\n", len(call))
	for name, tc := range map[string]struct {
		sent, answer string
		after        time.Duration
	}{
		"half a header":    {head[:42], "", headerTimeout},
		"half a body":      {head + call[:10], "408 Request Timeout", readTimeout},
		"a call held open": {head + call, "at last", time.Hour + idleTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				conn, began := connect(t), time.Now()
				fmt.Fprint(conn, tc.sent)
				answer, _ := io.ReadAll(conn)
				took := time.Since(began).Truncate(time.Second)
				if took != tc.after || !strings.Contains(string(answer), tc.answer) {
					t.Errorf("closed after %s with %q, want %s and %q", took, answer, tc.after, tc.answer)
				}
			})
		})
	}
}
