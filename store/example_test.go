package store_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/store"
)

// A reviewer needs nothing but the store. With one from package sqlstore, the
// reviewer can be another process.
func ExampleStore_Review() {
	ctx := context.Background()
	tools := registry.New()
	err := registry.AddFunc(tools,
		registry.Spec{Name: "restart", Description: "Restart the service.", Confirm: registry.Always},
		func(context.Context, struct{}) (string, error) { return "restarted", nil })
	if err != nil {
		log.Panic(err)
	}
	shared := store.Memory()
	exec, err := executor.New(tools, executor.Options{
		Store: shared, Port: &approval.Inbox{}, AnswerWithin: time.Millisecond, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		log.Panic(err)
	}
	defer exec.Close(ctx)

	_, err = exec.Call(ctx, executor.Request{Tool: "restart"})
	fmt.Println("the agent is told to wait:", errors.Is(err, executor.ApprovalPending))

	requests, err := shared.List(ctx, store.Filter{})
	if err != nil {
		log.Panic(err)
	}
	for _, request := range requests {
		decided, err := shared.Review(ctx, request.ID, approval.Decision{Approved: true, DecidedBy: "ops"})
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(decided.Tool, "is", decided.State)
	}
	// Output:
	// the agent is told to wait: true
	// restart is approved
}
