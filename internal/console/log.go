package console

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/visible"
	"github.com/mcptools/mcp-tools/store"
)

const (
	logBatch = 1000
	// logLine has fixed widths, since a follower cannot measure lines yet to come.
	logLine = "%-19s  %-20s  %-12s  %-20s  %-18s  %8s  %s"
)

// Log prints the entries that f selects, oldest first: the newest f.Limit, or all.
// With follow, it goes on printing new ones until ctx ends.
func (c *Console) Log(ctx context.Context, f store.LogFilter, follow bool) error {
	f.Oldest = f.Limit == 0
	if f.Oldest {
		f.Limit = logBatch
	}
	entries, err := c.Store.Log(ctx, f)
	switch {
	case err != nil:
		return err
	case c.JSON:
	case len(entries) == 0 && !follow:
		return c.print("No entries.\n")
	default:
		err = c.print(fmt.Sprintf(logLine+"\n", "TIME", "CALL", "CALLER", "TOOL", "OUTCOME", "TOOK", "DETAIL"))
	}
	for err == nil {
		if err = c.printEntries(entries); err != nil {
			break
		}
		if len(entries) > 0 {
			f.After = entries[len(entries)-1].Seq
		}
		if caughtUp := !f.Oldest || len(entries) < logBatch; caughtUp && (!follow || !sleep(ctx, pollInterval)) {
			break
		}
		f.Limit, f.Oldest = logBatch, true
		if entries, err = c.Store.Log(ctx, f); follow && !c.polled(ctx, err) {
			err = nil
		}
	}
	return err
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

func (c *Console) printEntries(entries []store.Entry) (err error) {
	for _, e := range entries {
		if c.JSON {
			err = c.printJSON(e, visible.JSON)
		} else {
			line := fmt.Sprintf(logLine, clock(e.Time), e.CallID, e.Caller, e.Tool, e.Outcome, took(e.DurationMS), detail(e))
			err = c.print(visible.Text(strings.TrimRight(line, " ")) + "\n")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func took(ms float64) string {
	switch {
	case ms == 0:
		return "-"
	case ms < 1000:
		return fmt.Sprintf("%.1fms", ms)
	}
	return fmt.Sprintf("%.1fs", ms/1000)
}

func detail(e store.Entry) string {
	var parts []string
	add := func(label, value string) {
		if value != "" {
			parts = append(parts, label+value)
		}
	}
	add(string(e.Decision), by(e.DecidedBy))
	add("reason: ", e.Reason)
	add("cause: ", e.Cause)
	add("arguments: ", visible.Cut(visible.JSON(e.Arguments), argumentsColumn))
	add("edited to: ", visible.Cut(visible.JSON(e.EditedArguments), argumentsColumn))
	add("run: ", e.RunID)
	return strings.Join(parts, "; ")
}

// ParseSince reads a time ago, such as 90m or 7d, or a date or time, which is
// local unless it names its zone.
func ParseSince(text string, now time.Time) (time.Time, error) {
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return now.Add(-d), nil
	}
	if days, ok := strings.CutSuffix(text, "d"); ok {
		if n, err := strconv.ParseUint(days, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(n)), nil
		}
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("give a time ago, such as 90m or 7d, or a time, such as 2026-01-31 or 2026-01-31T09:00:00Z")
}
