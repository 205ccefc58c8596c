package upstream

import (
	"context"
	"sync"
	"time"

	"github.com/mcptools/mcp-tools/registry"
)

const (
	// maxQueuedProgress bounds the bytes of one call's reports that wait for its caller.
	maxQueuedProgress = 1 << 20
	// reportOverhead is what a report counts for, beside its message.
	reportOverhead = 64
	// flushTimeout bounds how long a result waits for the reports that came before it.
	flushTimeout = time.Second
)

// A progressQueue passes one call's reports to its caller, in order. When the
// caller falls behind, the oldest are dropped, since each supersedes the last.
type progressQueue struct {
	call context.Context

	mu      sync.Mutex
	reports []registry.Progress
	size    int
	// drained is closed by the goroutine that passes reports on. It is nil while there is none.
	drained chan struct{}
}

// add never waits for the caller.
func (q *progressQueue) add(report registry.Progress) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.reports = append(q.reports, report)
	q.size += reportOverhead + len(report.Message)
	for q.size > maxQueuedProgress && len(q.reports) > 1 {
		q.removeOldest()
	}
	if q.drained == nil {
		q.drained = make(chan struct{})
		go q.drain()
	}
}

func (q *progressQueue) removeOldest() registry.Progress {
	oldest := q.reports[0]
	q.reports[0] = registry.Progress{}
	q.reports = q.reports[1:]
	q.size -= reportOverhead + len(oldest.Message)
	return oldest
}

func (q *progressQueue) drain() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.reports) > 0 {
		report := q.removeOldest()
		q.mu.Unlock()
		registry.ReportProgress(q.call, report)
		q.mu.Lock()
	}
	close(q.drained)
	q.drained = nil
}

// flush gives the caller a moment to take what is queued, and drops the rest.
func (q *progressQueue) flush() {
	q.mu.Lock()
	drained := q.drained
	q.mu.Unlock()
	if drained == nil {
		return
	}
	select {
	case <-drained:
	case <-q.call.Done():
	case <-time.After(flushTimeout):
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.reports, q.size = nil, 0
}
