package executor_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
)

type refund struct {
	Order string `json:"order"`
}

func refunds(confirm func(registry.Call) bool) *registry.Registry {
	tools := registry.New()
	err := registry.AddFunc(tools, registry.Spec{Name: "refund", Description: "Refund an order.", Confirm: confirm},
		func(_ context.Context, in refund) (string, error) { return "refunded " + in.Order, nil })
	if err != nil {
		log.Fatal(err)
	}
	return tools
}

// A tool that needs confirmation runs only when the port approves.
func Example() {
	reviewer := approval.Func(func(_ context.Context, req approval.Request) (approval.Decision, error) {
		var in refund
		if err := json.Unmarshal(req.Arguments, &in); err != nil || in.Order != "A1" {
			return approval.Decision{Reason: "That order has shipped."}, err
		}
		return approval.Decision{Approved: true}, nil
	})
	exec, err := executor.New(refunds(registry.Always),
		executor.Options{Port: reviewer, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	defer exec.Close(ctx)

	fmt.Println(exec.Call(ctx, executor.Request{Tool: "refund", Arguments: json.RawMessage(`{"order":"A1"}`)}))
	_, err = exec.Call(ctx, executor.Request{Tool: "refund", Arguments: json.RawMessage(`{"order":"B2"}`)})
	fmt.Println("denied:", errors.Is(err, executor.ApprovalDenied))
	// Output:
	// refunded A1 <nil>
	// denied: true
}

func ExampleGuard() {
	guard := executor.Guard{Arguments: func(_ context.Context, call registry.Call) error {
		if call.Caller != "support" {
			return executor.Block("Only support gives refunds.")
		}
		return nil
	}}
	exec, err := executor.New(refunds(nil), executor.Options{Guards: []executor.Guard{guard}})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	defer exec.Close(ctx)

	_, err = exec.Call(ctx, executor.Request{Tool: "refund", Caller: "sales",
		Arguments: json.RawMessage(`{"order":"A1"}`)})
	fmt.Println(err)
	// Output: guardrail-blocked: Only support gives refunds.
}
