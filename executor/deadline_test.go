package executor_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
)

// This test needs the real clock, which a busy goroutine would keep a fake one from advancing.
// Without a deadline the pattern takes minutes, and gives another answer.
func TestValidationObeysTheCallsDeadline(t *testing.T) {
	tools := registry.New()
	check(t, tools.Add(registry.Spec{
		Name: "pay", Description: "Pay a bill.",
		InputSchema: json.RawMessage(`{"properties":{"to":{"type":"string","pattern":"[a-z]{1,1000}@"}}}`),
		Handler:     func(context.Context, schema.Arguments) (registry.Result, error) { return registry.Result{}, nil },
	}))
	e, err := executor.New(tools, executor.Options{AnswerWithin: time.Second})
	check(t, err)
	defer e.Close(t.Context())
	slow := pay(`{"to":"` + strings.Repeat("a", 4_000_000) + `"}`)

	_, err = e.Call(t.Context(), slow)
	contains(t, err.Error(), string(executor.ToolArgsInvalid), "could not be checked in the time allowed")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = e.Call(cancelled, slow)
	equal(t, "cancelled", errors.Is(err, executor.Cancelled), true)
}
