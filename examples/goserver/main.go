// Goserver serves its own Go functions over stdio, with a callback as the reviewer.
//
//	go build -o bin/ ./examples/goserver
//
// Then give any MCP client {"command": "bin/goserver"}.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"maps"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/server"
)

type order struct {
	Item     string `json:"item" jsonschema:"The item's name, as list_stock gives it."`
	Quantity uint8  `json:"quantity" jsonschema:"How many to ship."`
}

type shipment struct {
	Shipped int `json:"shipped"`
	Left    int `json:"left"`
}

type warehouse struct {
	mu    sync.Mutex
	stock map[string]int
}

func (w *warehouse) list(context.Context, struct{}) (map[string]int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.stock), nil
}

func (w *warehouse) ship(_ context.Context, o order) (shipment, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	n := int(o.Quantity)
	if w.stock[o.Item] < n {
		// The model reads this error. Any other would go to the log alone.
		return shipment{}, registry.Errorf("There is not enough in stock. Check list_stock.")
	}
	w.stock[o.Item] -= n
	return shipment{Shipped: n, Left: w.stock[o.Item]}, nil
}

// review approves small orders, trims larger ones and denies the rest.
func review(_ context.Context, req approval.Request) (approval.Decision, error) {
	var o order
	if err := json.Unmarshal(req.Arguments, &o); err != nil {
		return approval.Decision{}, err
	}
	switch {
	case o.Quantity <= 10:
		return approval.Decision{Approved: true}, nil
	case o.Quantity <= 20:
		edit, err := json.Marshal(order{Item: o.Item, Quantity: 10})
		return approval.Decision{Approved: true, EditedArguments: edit, Reason: "Ten at a time."}, err
	}
	return approval.Decision{Reason: "Bulk orders go through sales."}, nil
}

func run() error {
	w := &warehouse{stock: map[string]int{"bolt": 40, "hinge": 3}}
	listStock := registry.Spec{Name: "list_stock", Description: "Count each item in stock.", ReadOnly: true}
	ship := registry.Spec{Name: "ship", Description: "Ship an order.", Confirm: registry.Always}
	tools := registry.New()
	if err := errors.Join(
		registry.AddFunc(tools, listStock, w.list),
		registry.AddFunc(tools, ship, w.ship),
	); err != nil {
		return err
	}

	exec, err := executor.New(tools, executor.Options{
		Port:   approval.Func(review),
		Limits: []executor.Limit{{Tools: []string{"ship"}, MaxCalls: 5}},
	})
	if err != nil {
		return err
	}
	defer exec.Close(context.Background())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	srv := server.New(exec, server.Options{Name: "warehouse"})
	return srv.ServeStdio(ctx, server.TuneForStdio(), os.Stdout, server.StdioOptions{})
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
