//go:build firstrelease

package main

import (
	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/store"
)

// approve names no arguments, since in the first release nobody could edit a request and leave it open.
func approve(*store.Call) approval.Decision {
	return approval.Decision{Approved: true, DecidedBy: "bench"}
}
