package server

import (
	"strings"
	"time"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/executor"
)

// The keys in _meta by which a client follows one call over several requests.
const (
	// CallMetaKey is the key of a call-again answer's token. A request that sends
	// it back gets that call's state, and never starts another call.
	CallMetaKey = "mcp-tools/call"
	// InvocationMetaKey is the key of [executor.Request.Invocation].
	InvocationMetaKey = "mcp-tools/invocation"
	// TimeoutMetaKey is the key of the seconds after which the client gives up; see
	// [executor.Request.GiveUpAt]. The call-again answer that ends the wait has it too, as 0.
	TimeoutMetaKey = "mcp-tools/timeout"
)

// AgentMetaKey is the key in _meta of [executor.Request.Agent].
const AgentMetaKey = "mcp-tools/agent"

const (
	maxInvocationBytes = 200
	maxAgentBytes      = 100
	// maxTimeout keeps a huge number of seconds from overflowing a duration.
	maxTimeout = 365 * 24 * time.Hour
)

// readMeta puts those keys in a request whose Received is set.
func readMeta(meta mcp.Meta, request *executor.Request) error {
	if token := meta[CallMetaKey]; token != nil {
		request.Resume, _ = token.(string)
		if request.Resume == "" {
			// A garbled token must not pass for no token, which would start a new call.
			request.Resume = "garbled"
		}
	}
	if id := meta[InvocationMetaKey]; id != nil {
		request.Invocation, _ = id.(string)
		if request.Invocation == "" || len(request.Invocation) > maxInvocationBytes {
			return invalidParams("_meta[%q] must be a string of 1 to %d bytes", InvocationMetaKey, maxInvocationBytes)
		}
	}
	if label := meta[AgentMetaKey]; label != nil {
		agent, _ := label.(string)
		if agent == "" || len(agent) > maxAgentBytes || strings.ContainsFunc(agent, unicode.IsControl) {
			return invalidParams("_meta[%q] must be one line of 1 to %d bytes", AgentMetaKey, maxAgentBytes)
		}
		request.Agent = agent
	}
	if timeout := meta[TimeoutMetaKey]; timeout != nil {
		seconds, isNumber := timeout.(float64)
		if !isNumber || seconds < 0 {
			return invalidParams("_meta[%q] must be a number of seconds, zero or more", TimeoutMetaKey)
		}
		seconds = min(seconds, maxTimeout.Seconds())
		request.GiveUpAt = request.Received.Add(time.Duration(seconds * float64(time.Second)))
	}
	return nil
}
