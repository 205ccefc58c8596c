package server

import (
	"bytes"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcptools/mcp-tools/internal/redact"
)

const (
	// writeTimeout keeps a client that has stopped reading from holding an outcome,
	// and with it a shutdown, for ever.
	writeTimeout = 30 * time.Second
	// unbudgetedWriteTimeout takes its place for a large answer for which the budget has no room.
	unbudgetedWriteTimeout = 2 * time.Second
)

// An httpAnswer notes what the SDK made of a request: whether the outcomes of its
// calls were written, or why it was refused.
type httpAnswer struct {
	http.ResponseWriter
	frame frame

	mu        sync.Mutex
	onWritten []func(bool)
	// written says that a write has succeeded since the latest outcome, and is the last.
	written bool
	refused *httpRefusal
}

func (a *httpAnswer) frameOf(jsonrpc.ID) *frame { return &a.frame }

func (a *httpAnswer) expect(_ jsonrpc.ID, written func(bool)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.onWritten, a.written = append(a.onWritten, written), false
}

func (a *httpAnswer) WriteHeader(status int) {
	a.ResponseWriter.WriteHeader(status)
	if status >= http.StatusBadRequest {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.refused = &httpRefusal{status: status}
	}
}

func (a *httpAnswer) Write(p []byte) (int, error) {
	timeout := writeTimeout
	if len(p) > smallBytes {
		buffers := &a.frame.budget.buffers
		if buffers.tryTake(a.frame.caller, len(p)) {
			defer buffers.giveBack(a.frame.caller, len(p))
		} else {
			timeout = unbudgetedWriteTimeout
		}
	}
	defer a.setWriteDeadline(timeout)()
	n, err := a.ResponseWriter.Write(p)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.written = err == nil
	if a.refused != nil && a.refused.reason == "" {
		a.refused.reason = redact.HeadForLog(string(bytes.TrimSpace(p)), 300)
	}
	return n, err
}

// FlushError is what [http.ResponseController.Flush] calls.
func (a *httpAnswer) FlushError() error {
	defer a.setWriteDeadline(writeTimeout)()
	return http.NewResponseController(a.ResponseWriter).Flush()
}

// setWriteDeadline sets a deadline for one write. A writer that has no deadlines goes without.
func (a *httpAnswer) setWriteDeadline(timeout time.Duration) (done func()) {
	controller := http.NewResponseController(a.ResponseWriter)
	_ = controller.SetWriteDeadline(time.Now().Add(timeout))
	return func() { _ = controller.SetWriteDeadline(time.Time{}) }
}

func (a *httpAnswer) refusal() *httpRefusal {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.refused
}

// reportWritten tells each call whether its outcome was written. It runs after the
// SDK's handler, which waits for its calls.
func (a *httpAnswer) reportWritten() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.onWritten) == 0 {
		return
	}
	err := a.FlushError()
	flushed := err == nil || errors.Is(err, http.ErrNotSupported)
	for _, callback := range a.onWritten {
		callback(a.written && flushed)
	}
}
