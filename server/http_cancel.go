package server

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A callName is all that tells one call from another in stateless HTTP.
type callName struct {
	caller, run string
	id          jsonrpc.ID
}

// An httpCall is a call that can still be told to stop waiting.
type httpCall struct {
	// stopWaiting is its [executor.Request.StopWaiting].
	stopWaiting chan struct{}
	isAllowed   func() bool
}

// httpCalls are the HTTP calls that have not been answered. The SDK cannot cancel
// them, since it serves each POST in a session of its own.
type httpCalls struct {
	mu sync.Mutex
	// byName has each call until it is told to stop waiting.
	byName map[callName][]*httpCall
}

func (c *httpCalls) add(name callName, call *httpCall) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName == nil {
		c.byName = map[callName][]*httpCall{}
	}
	c.byName[name] = append(c.byName[name], call)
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

// cancel keeps the calls of that name from spending an approval, and stops no tool. Even a sole
// match may be another client's: clients count their ids alike, and the sender's own call may be over.
func (c *httpCalls) cancel(name callName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, call := range c.byName[name] {
		close(call.stopWaiting)
	}
	delete(c.byName, name)
}

// RecheckAgents stops the waiting of each HTTP call that [HTTPOptions.Recheck] no longer allows. Such a call
// spends no approval, and is told to call again. A tool that has started runs on.
func (s *Server) RecheckAgents() {
	c := &s.httpCalls
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, calls := range c.byName {
		var allowed []*httpCall
		for _, call := range calls {
			if call.isAllowed() {
				allowed = append(allowed, call)
			} else {
				close(call.stopWaiting)
			}
		}
		c.byName[name] = allowed // An empty list goes when its last call is answered.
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
