// Command mcpgo serves add(a, b) with mark3labs/mcp-go, its validation turned on.
package main

import (
	"context"
	"flag"
	"log"
	"strconv"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func add(_ context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	sum := req.GetFloat("a", 0) + req.GetFloat("b", 0)
	return mcp.NewToolResultText(strconv.FormatFloat(sum, 'f', -1, 64)), nil
}

func main() {
	addr := flag.String("http", "", "listen on this `address` in place of stdio")
	flag.Parse()
	srv := server.NewMCPServer("mcpgo", "1", server.WithInputSchemaValidation())
	srv.AddTool(mcp.NewTool("add", mcp.WithDescription("Add two numbers."),
		mcp.WithNumber("a", mcp.Required()), mcp.WithNumber("b", mcp.Required())), add)
	if *addr != "" {
		log.Fatal(server.NewStreamableHTTPServer(srv).Start(*addr))
	}
	if err := server.ServeStdio(srv); err != nil {
		log.Fatal(err)
	}
}
