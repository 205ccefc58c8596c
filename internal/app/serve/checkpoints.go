package serve

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/mcptools/mcp-tools/store"
)

const checkpointInterval = time.Minute

// LogCheckpoints copies the call log's checkpoint to logger once a minute while it moves, so that
// whatever collects the server's output can vouch for the log later. stop logs a last one, unless the
// server has run for less than that minute: a client on stdio starts many such, and shows their output.
func LogCheckpoints(st *store.Store, logger *slog.Logger) (stop func()) {
	stopping := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		var logged store.Checkpoint
		ticker := time.NewTicker(checkpointInterval)
		defer ticker.Stop()
		for ticked := false; ; ticked = true {
			select {
			case <-ticker.C:
				logged = logCheckpoint(st, logger, logged)
			case <-stopping:
				if ticked {
					logCheckpoint(st, logger, logged)
				}
				return
			}
		}
	})
	return func() {
		close(stopping)
		running.Wait()
	}
}

// logCheckpoint returns the latest checkpoint that has been logged.
func logCheckpoint(st *store.Store, logger *slog.Logger, logged store.Checkpoint) store.Checkpoint {
	ctx, cancel := context.WithTimeout(context.Background(), pingTimeout)
	defer cancel()
	now, err := st.Checkpoint(ctx)
	if err != nil {
		logger.Warn("cannot read the end of the call log", "error", err)
		return logged
	}
	if now != logged && now.Count > 0 {
		logger.Info("log checkpoint", "checkpoint", now.String())
	}
	return now
}
