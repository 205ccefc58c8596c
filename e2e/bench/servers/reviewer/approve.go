//go:build !firstrelease

package main

import (
	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/store"
)

// approve says which arguments it has seen, as the review page and the command line do.
func approve(call *store.Call) approval.Decision {
	return approval.Decision{Approved: true, DecidedBy: "bench", SeenEdits: &call.Edits}
}
