package server_test

import (
	"context"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/server"
)

func TestProgressNeverWaitsForTheClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openShop(t, executor.Options{}, server.Options{})
		var reported atomic.Int32
		s.add(t, registry.Spec{Name: "count"}, func(ctx context.Context, _ schema.Arguments) (registry.Result, error) {
			for i := range 1000 {
				registry.ReportProgress(ctx, registry.Progress{Done: float64(i + 1)})
				reported.Add(1)
			}
			return registry.Text("counted"), nil
		})
		c := s.dialStdio(t.Context(), t, "bot")
		c.send(callLine(1, "count", `{},"_meta":{"progressToken":1}`))
		if got := reported.Load(); got != 1000 {
			t.Fatalf("the tool is stuck after %d reports", got)
		}

		var reports []string
		for line := c.receive(); !strings.Contains(line, "counted"); line = c.receive() {
			reports = append(reports, line)
		}
		if len(reports) == 0 || len(reports) > 10 {
			t.Fatalf("%d reports were kept", len(reports))
		}
		wantIn(t, reports[len(reports)-1], `"progress":1000`)
		c.send(smallCall)
		wantIn(t, c.receive(), "small")
	})
}

func TestStdioReadsNoFurtherWhileAnswersAreUnread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openShop(t, executor.Options{}, server.Options{})
		var ran atomic.Int32
		s.add(t, registry.Spec{Name: "big"}, func(context.Context, schema.Arguments) (registry.Result, error) {
			ran.Add(1)
			return registry.Text(fourMegabytes[:60_000]), nil
		})
		c := s.dialStdio(t.Context(), t, "bot")
		const calls = 400
		go func() {
			for id := range calls {
				_, _ = io.WriteString(c.in, callLine(id, "big", `{}`))
				time.Sleep(time.Millisecond)
			}
		}()
		time.Sleep(time.Minute)
		if got := ran.Load(); got < 100 || got > 300 {
			t.Errorf("%d answers of 60 KB are unread, want about 16 MiB of them", got)
		}
		for range calls {
			wantIn(t, c.receive(), "xxx")
		}
		time.Sleep(time.Second)
	})
}

var approveAll = approval.Func(func(context.Context, approval.Request) (approval.Decision, error) {
	return approval.Decision{Approved: true}, nil
})

func TestStdioShutsDownAlthoughItsClientDoesNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openShop(t, executor.Options{Port: approveAll}, server.Options{})
		ctx, terminate := context.WithCancel(t.Context())
		c := s.dialStdio(ctx, t, "bot")
		c.send(callLine(1, "pay", `{}`))
		time.Sleep(time.Second)
		terminate()
		time.Sleep(time.Minute)
		if len(c.served) == 0 {
			t.Error("the server still waits for its client")
		}
	})
}
