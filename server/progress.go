package server

import (
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/registry"
)

// maxUnsentReports lets a short burst reach a client that does read.
const maxUnsentReports = 8

// A progressRelay passes a tool's reports to a client, and never makes the tool
// wait. When the client falls behind, the oldest reports are dropped.
type progressRelay struct {
	sender sync.WaitGroup

	// mu is held to send on unsent, or to close it.
	mu      sync.Mutex
	unsent  chan registry.Progress
	stopped bool
}

func newProgressRelay(ctx context.Context, session *mcp.ServerSession, token any) *progressRelay {
	r := &progressRelay{unsent: make(chan registry.Progress, maxUnsentReports)}
	r.sender.Go(func() {
		for report := range r.unsent {
			if ctx.Err() != nil {
				return
			}
			// The call goes on whether or not its progress can be sent.
			_ = session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: report.Done, Total: report.Total, Message: report.Message,
			})
		}
	})
	return r
}

func (r *progressRelay) report(report registry.Progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped {
		return
	}
	if len(r.unsent) == maxUnsentReports {
		select {
		case <-r.unsent:
		default: // The sender has taken them all meanwhile.
		}
	}
	r.unsent <- report
}

// stop returns once the reports so far are sent, so that none follows the answer.
func (r *progressRelay) stop() {
	r.mu.Lock()
	r.stopped = true
	close(r.unsent)
	r.mu.Unlock()
	r.sender.Wait()
}
