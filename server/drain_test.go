package server_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/server"
)

func TestStdioServesResumesUntilStartedToolsHaveEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openShop(t, executor.Options{Port: approveAll}, server.Options{})
		g := s.addGate(t, registry.Spec{Name: "gate", Confirm: registry.Always, Timeout: time.Hour})
		ctx, terminate := context.WithCancel(t.Context())
		c := s.dialStdio(ctx, t, "bot")
		call := callLine(1, "gate", `{}`)
		c.send(call)
		resume := resumeLine(t, call, c.receive())

		terminate()
		time.Sleep(time.Minute)
		if len(c.served) > 0 {
			t.Fatal("the server has stopped serving while a tool runs")
		}
		c.send(callLine(2, "draw", `{}`))
		wantIn(t, c.receive(), "shutting down")
		c.send(resume)
		wantIn(t, c.receive(), "tool-running")
		c.send(resume)
		close(g.open)
		wantIn(t, c.receive(), "passed")
		if err := <-c.served; err != nil || g.entered.Load() != 1 {
			t.Errorf("the tool ran %d times, and the server ended with %v", g.entered.Load(), err)
		}
	})
}
