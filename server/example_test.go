package server_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/server"
)

func ExampleServer_ServeStdio() {
	type pair struct {
		A int `json:"a"`
		B int `json:"b"`
	}
	tools := registry.New()
	add := func(_ context.Context, p pair) (int, error) { return p.A + p.B, nil }
	if err := registry.AddFunc(tools, registry.Spec{Name: "add", Description: "Add two integers."}, add); err != nil {
		log.Fatal(err)
	}
	exec, err := executor.New(tools, executor.Options{})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	defer exec.Close(ctx)

	// A real program passes os.Stdin and os.Stdout.
	in := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"add","arguments":{"a":3,"b":"5"}}}`)
	var out strings.Builder
	err = server.New(exec, server.Options{}).ServeStdio(ctx, in, &out, server.StdioOptions{})

	for line := range strings.Lines(out.String()) {
		if strings.Contains(line, `"id":2`) {
			fmt.Print(line)
		}
	}
	fmt.Println(err)
	// Output:
	// {"jsonrpc":"2.0","id":2,"result":{"content":[{"type":"text","text":"8"}],"structuredContent":{"result":8}}}
	// <nil>
}
