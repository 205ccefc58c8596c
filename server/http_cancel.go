package server

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptools/mcp-tools/executor"
)

// errCancelledByID answers a call that notifications/cancelled has named. Its POST
// needs an answer, and the reader may be another client than the one that cancelled.
var errCancelledByID = &jsonrpc.Error{
	Code: jsonrpc.CodeInternalError,
	Message: "A client of this caller cancelled the request with this id. " +
		"The tool may have started, so check whether it took effect before you call it again.",
	Data: errorData(executor.Cancelled, ""),
}

// A callName is all that tells one call from another in stateless HTTP.
type callName struct {
	caller, run string
	id          jsonrpc.ID
}

// httpCalls are the HTTP calls that have not been answered. The SDK cannot cancel
// them, since it serves each POST in a session of its own.
type httpCalls struct {
	mu     sync.Mutex
	byName map[callName][]*httpCall
}

type httpCall struct {
	cancel context.CancelFunc
	// stopWaiting is for [executor.Request.StopWaiting].
	stopWaiting chan struct{}
	// named says that a notifications/cancelled has named the call.
	named atomic.Bool
}

func (c *httpCalls) add(name callName, cancel context.CancelFunc) *httpCall {
	call := &httpCall{cancel: cancel, stopWaiting: make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName == nil {
		c.byName = map[callName][]*httpCall{}
	}
	c.byName[name] = append(c.byName[name], call)
	return call
}

func (c *httpCalls) remove(name callName, call *httpCall) {
	c.mu.Lock()
	defer c.mu.Unlock()
	others := slices.DeleteFunc(c.byName[name], func(other *httpCall) bool { return other == call })
	if len(others) == 0 {
		delete(c.byName, name)
	} else {
		c.byName[name] = others
	}
}

// cancel cancels the call of that name. If there are several, nobody can tell which
// is meant: so none of them may spend an approval, and none loses its running tool.
func (c *httpCalls) cancel(name callName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	calls := c.byName[name]
	for _, call := range calls {
		if call.named.Load() {
			continue
		}
		call.named.Store(true)
		if len(calls) == 1 {
			call.cancel()
		} else {
			close(call.stopWaiting)
		}
	}
}

// cancelledIDs returns the ids that the notifications/cancelled in a body name.
func cancelledIDs(body []byte) []jsonrpc.ID {
	if !bytes.Contains(body, []byte(`"requestId"`)) {
		return nil
	}
	var messages []json.RawMessage
	if json.Unmarshal(body, &messages) != nil {
		messages = []json.RawMessage{body}
	}
	var ids []jsonrpc.ID
	for _, message := range messages {
		var notification struct {
			Method string `json:"method"`
			Params struct {
				RequestID json.RawMessage `json:"requestId"`
			} `json:"params"`
		}
		if json.Unmarshal(message, &notification) == nil && notification.Method == "notifications/cancelled" {
			ids = append(ids, parseID(notification.Params.RequestID))
		}
	}
	return ids
}
