package console

import (
	"context"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/review/logtext"
	"github.com/mcptools/mcp-tools/store"
)

const logBatch = 1000

// Log prints the entries that f selects, oldest first: the newest f.Limit, or all.
// With follow, it goes on printing new ones until ctx ends.
func (c *Console) Log(ctx context.Context, f store.LogFilter, format logtext.Format, follow bool) error {
	f.Oldest = f.Limit == 0
	if f.Oldest {
		f.Limit = logBatch
	}
	// The header waits for the first entry, but a follower may wait long for that.
	header, nothingPrinted := format.Header, !follow
	if follow {
		if err := c.print(header); err != nil {
			return err
		}
		header = ""
	}
	for round := 0; ; round++ {
		var readErr error
		inBatch := 0
		for entry, err := range c.Source.Entries(ctx, f) {
			if err != nil {
				readErr = err
				break
			}
			line, err := format.Line(entry)
			if err != nil {
				return err
			}
			if err := c.print(header + line); err != nil {
				return err
			}
			header, nothingPrinted = "", false
			inBatch++
			f.After = entry.Seq
		}
		if readErr != nil && (!follow || round == 0 || lasting(readErr)) {
			return readErr
		}
		c.polled(ctx, readErr)
		caughtUp := !f.Oldest || inBatch < logBatch
		if caughtUp && (!follow || !sleep(ctx, pollInterval)) {
			break
		}
		f.Limit, f.Oldest = logBatch, true
	}
	if nothingPrinted {
		return c.print(format.None)
	}
	return nil
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
