package server

import (
	"context"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcptools/mcp-tools/registry"
)

// maxUnsentReports lets a short burst reach a client that does read.
const maxUnsentReports = 8

// A progressRelay passes a tool's reports to a client, and never makes the tool
// wait. When the client falls behind, the oldest reports are dropped.
type progressRelay struct {
	send func(registry.Progress)

	mu               sync.Mutex
	unsent           []registry.Progress
	sending, stopped bool
	sender           sync.WaitGroup
}

func newProgressRelay(ctx context.Context, session *mcp.ServerSession, token any) *progressRelay {
	return &progressRelay{send: func(report registry.Progress) {
		if ctx.Err() != nil {
			return
		}
		// Progress is a courtesy: the call goes on without it.
		_ = session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
			ProgressToken: token, Progress: report.Done, Total: report.Total, Message: report.Message,
		})
	}}
}

func (r *progressRelay) report(report registry.Progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped {
		return
	}
	if len(r.unsent) == maxUnsentReports {
		r.unsent = slices.Delete(r.unsent, 0, 1)
	}
	r.unsent = append(r.unsent, report)
	if !r.sending {
		r.sending = true
		r.sender.Go(r.sendAll)
	}
}

func (r *progressRelay) sendAll() {
	for {
		report, ok := r.next()
		if !ok {
			return
		}
		r.send(report)
	}
}

func (r *progressRelay) next() (registry.Progress, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.unsent) == 0 {
		r.sending = false
		return registry.Progress{}, false
	}
	report := r.unsent[0]
	r.unsent = slices.Delete(r.unsent, 0, 1)
	return report, true
}

// stop returns once the reports so far are sent, so that none follows the answer.
func (r *progressRelay) stop() {
	r.mu.Lock()
	r.stopped = true
	r.mu.Unlock()
	r.sender.Wait()
}
