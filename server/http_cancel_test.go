package server_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/server"
)

func cancelLine(id string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s}}`, id)
}

func TestAnApprovalAfterACancelOverHTTPRunsNothing(t *testing.T) {
	for name, c := range map[string]struct{ id, cancel string }{
		"a number":    {"7", cancelLine("7")},
		"a string":    {`"7"`, cancelLine(`"7"`)},
		"a long id":   {"9007199254740993", cancelLine("9007199254740993")},
		"in a batch":  {"7", "[" + cancelLine("7") + "]"},
		"with escape": {"7", `{"jsonrpc":"2.0","method":"notifications\/cancelled","params":{"requestId":7}}`},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				opts := executor.Options{Port: &approval.Inbox{}, AnswerWithin: executor.HoldOpen}
				s := openShop(t, opts, server.Options{})
				answer := s.post(t, "bot", callLine(c.id, "pay", `{}`))
				<-s.post(t, "stranger", c.cancel)
				<-s.post(t, "bot", cancelLine("9007199254740992"))
				if len(answer) != 0 {
					t.Fatalf("another caller or another id ended the call: %s", <-answer)
				}

				wantIn(t, <-s.post(t, "bot", c.cancel), "202")
				s.approveOnly(t)
				time.Sleep(time.Minute)
				wantIn(t, <-answer, "200 ", `"id":`+c.id, "approval-pending")
				if s.paid.Load() != 0 {
					t.Error("the cancelled call ran")
				}
			})
		})
	}
}

func TestACancelThatNamesSeveralCallsSpendsNoApprovalAndStopsNoTool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openShop(t, executor.Options{Port: &approval.Inbox{}, AnswerWithin: executor.HoldOpen}, server.Options{})
		g := s.addGate(t, registry.Spec{Name: "gate"})
		paying := s.post(t, "bot", callLine(1, "pay", `{}`))
		running := s.post(t, "bot", callLine(1, "gate", `{}`))
		<-s.post(t, "bot", cancelLine("1"))
		s.approveOnly(t)
		time.Sleep(time.Second)
		close(g.open)

		wantIn(t, <-paying, "approval-pending")
		wantIn(t, <-running, "passed")
		if s.paid.Load() != 0 {
			t.Error("a call that may have been cancelled ran")
		}
		// The client that did not cancel calls again, and loses nothing.
		wantIn(t, <-s.post(t, "bot", callLine(2, "pay", `{}`)), "payment 1")
	})
}

func TestALateCancelStopsNoToolOfAnotherClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openShop(t, executor.Options{AnswerWithin: executor.HoldOpen}, server.Options{})
		g := s.addGate(t, registry.Spec{Name: "gate"})
		running := s.post(t, "bot", callLine(1, "gate", `{"value":"second client"}`))

		ctx, closePOST := context.WithCancel(t.Context())
		abandoned := mcpRequest(strings.NewReader(callLine(1, "gate", `{"value":"first client"}`))).WithContext(ctx)
		abandoned.Header.Set("Authorization", "Bearer bot")
		go s.handler().ServeHTTP(httptest.NewRecorder(), abandoned)
		synctest.Wait()
		closePOST()
		synctest.Wait()
		<-s.post(t, "bot", cancelLine("1"))

		close(g.open)
		wantIn(t, <-running, "passed")
	})
}
