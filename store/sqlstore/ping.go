package sqlstore

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"sync"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

const (
	// healthLifetime is how long a commit or a probe speaks for the store.
	healthLifetime = time.Second
	// probeBytes is more than the room that a failed write leaves behind on a full
	// disk, where a small write may still succeed.
	probeBytes = 192 << 10
)

// health is what this process has lately seen of the store's writes.
type health struct {
	mu sync.Mutex
	// suspect is set from a failed write until a probe succeeds.
	suspect bool
	// result is what Ping answers until validUntil.
	result     error
	validUntil time.Time
	// probing is closed when the probe under way ends. It is nil if there is none.
	probing chan struct{}
}

// committed notes a write that succeeded, which spares a busy store all probes.
func (h *health) committed() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.suspect {
		h.result = nil
		h.validUntil = time.Now().Add(healthLifetime)
	}
}

// failed notes a write that the database did not take.
func (h *health) failed(err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.suspect = true
	if h.result == nil {
		h.validUntil = time.Time{}
	}
}

// check returns a recent result, or else that of a probe, which concurrent callers share.
func (h *health) check(ctx context.Context, probe func(ctx context.Context, thorough bool) error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for h.probing != nil {
		probing := h.probing
		h.mu.Unlock()
		select {
		case <-probing:
		case <-ctx.Done():
		}
		h.mu.Lock()
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if time.Now().Before(h.validUntil) {
		return h.result
	}

	h.probing = make(chan struct{})
	thorough := h.suspect
	h.mu.Unlock()
	err := probe(ctx, thorough)
	h.mu.Lock()
	close(h.probing)
	h.probing = nil
	if !errors.Is(err, context.Canceled) { // A caller that left has learned nothing about the store.
		h.suspect = err != nil
		h.result = err
		h.validUntil = time.Now().Add(healthLifetime)
	}
	return err
}

func (db *database) Ping(ctx context.Context) error {
	if _, err := db.Calls(ctx, storage.Query{Limit: 1, Detail: storage.ColumnsOnly}); err != nil {
		return err
	}
	return db.health.check(ctx, db.probe)
}

// probe needs the locks and the privileges that a call needs, and writes one row,
// which the next pruning deletes. A thorough one is large and waits for the disk.
func (db *database) probe(ctx context.Context, thorough bool) error {
	// The content differs each time, because SQLite skips a write that changes nothing.
	content := make([]byte, 16)
	if thorough {
		content = make([]byte, probeBytes)
	}
	rand.Read(content)
	row := storage.Meter{Uses: map[string][]storage.Use{base64.StdEncoding.EncodeToString(content): nil}}

	return db.write(ctx, thorough, func(t *transaction) error {
		if err := t.exec("UPDATE mcp_tools_calls SET live = live WHERE 1 = 0"); err != nil {
			return err
		}
		if err := t.PutMeter("readiness probe", row); err != nil {
			return err
		}
		head, err := t.head()
		if err != nil {
			return err
		}
		if err := t.putHead(head); err != nil {
			return err
		}
		return t.exec("INSERT INTO mcp_tools_log (body) SELECT '' WHERE 1 = 0")
	})
}
