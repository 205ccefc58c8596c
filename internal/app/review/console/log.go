package console

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/store"
)

const (
	logBatch = 1000
	// logLine has fixed widths, since a follower cannot measure lines yet to come.
	logLine = "%-19s  %-20s  %-12s  %-20s  %-18s  %8s  %s"
)

var logHeader = fmt.Sprintf(logLine+"\n", "TIME", "CALL", "CALLER", "TOOL", "OUTCOME", "TOOK", "DETAIL")

// Log prints the entries that f selects, oldest first: the newest f.Limit, or all.
// With follow, it goes on printing new ones until ctx ends.
func (c *Console) Log(ctx context.Context, f store.LogFilter, follow bool) error {
	f.Oldest = f.Limit == 0
	if f.Oldest {
		f.Limit = logBatch
	}
	printed := 0
	if follow && !c.JSON {
		if err := c.print(logHeader); err != nil {
			return err
		}
	}
	for round := 0; ; round++ {
		var readErr error
		inBatch := 0
		for entry, err := range c.Source.Entries(ctx, f) {
			if err != nil {
				readErr = err
				break
			}
			if err := c.printEntry(entry, printed == 0 && !follow); err != nil {
				return err
			}
			printed++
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
	if printed == 0 && !follow && !c.JSON {
		return c.print("No entries.\n")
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

func (c *Console) printEntry(e store.Entry, withHeader bool) error {
	if c.JSON {
		return c.printJSON(e, visible.JSON)
	}
	header := ""
	if withHeader {
		header = logHeader
	}
	line := fmt.Sprintf(logLine, formatTime(e.Time), e.CallID, e.Caller, e.Tool, e.Outcome,
		formatMilliseconds(e.DurationMS), detail(e))
	return c.print(header + visible.Text(strings.TrimRight(line, " ")) + "\n")
}

func formatMilliseconds(ms float64) string {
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
	if e.Damaged {
		parts = append(parts, "the stored entry is damaged")
	}
	if e.Callers > 0 {
		parts = append(parts, fmt.Sprintf("answered %d callers", e.Callers))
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
	return time.Time{}, errors.New("give a time ago, such as 90m or 7d, " +
		"or a time, such as 2026-01-31 or 2026-01-31T09:00:00Z")
}
