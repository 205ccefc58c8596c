// Command gosdk serves add(a, b) with the MCP Go SDK as it comes: the generic
// AddTool, and every default.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type operands struct {
	A float64 `json:"a"`
	B float64 `json:"b"`
}

func add(_ context.Context, _ *mcp.CallToolRequest, in operands) (*mcp.CallToolResult, any, error) {
	text := strconv.FormatFloat(in.A+in.B, 'f', -1, 64)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
}

func main() {
	addr := flag.String("http", "", "listen on this `address` in place of stdio")
	flag.Parse()
	srv := mcp.NewServer(&mcp.Implementation{Name: "gosdk", Version: "1"}, nil)
	mcp.AddTool(srv, &mcp.Tool{Name: "add", Description: "Add two numbers."}, add)
	if *addr != "" {
		http.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return srv }, nil))
		log.Fatal(http.ListenAndServe(*addr, nil))
	}
	if err := srv.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
