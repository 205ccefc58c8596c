package logtext

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/store"
)

const (
	// tableRow has fixed widths, since a follower cannot measure lines yet to come.
	tableRow = "%-19s  %-20s  %-12s  %-20s  %-18s  %8s  %s"
	// detailColumn is the most that the table shows of one long value.
	detailColumn = 200
)

var tableHeader = fmt.Sprintf(tableRow+"\n", "TIME", "CALL", "CALLER", "TOOL", "OUTCOME", "TOOK", "DETAIL")

func tableLine(e store.Entry) (string, error) {
	line := fmt.Sprintf(tableRow, e.Time.Local().Format(time.DateTime), e.CallID, e.Caller, e.Tool, e.Outcome,
		cmp.Or(formatMilliseconds(e.DurationMS), "-"), detail(e))
	return visible.Text(strings.TrimRight(line, " ")) + "\n", nil
}

func formatMilliseconds(ms float64) string {
	switch {
	case ms == 0:
		return ""
	case ms < 1000:
		return fmt.Sprintf("%.1fms", ms)
	}
	return fmt.Sprintf("%.1fs", ms/1000)
}

// deciders names everybody who took an entry's step.
func deciders(e store.Entry) string { return cmp.Or(strings.Join(e.ApprovedBy, ", "), e.DecidedBy) }

// entryNotes say what an entry lacks, or stands for.
func entryNotes(e store.Entry) []string {
	var said []string
	if e.Damaged {
		said = append(said, "the stored entry is damaged")
	}
	if e.Unverified {
		said = append(said, "name unverified")
	}
	if e.Lost > 0 {
		said = append(said, fmt.Sprintf("entries lost: %d", e.Lost))
	}
	if e.Callers > 0 {
		said = append(said, fmt.Sprintf("answered %d callers", e.Callers))
	}
	if len(e.Cut) > 0 {
		said = append(said, "logged in part: "+strings.Join(e.Cut, ", "))
	}
	return said
}

func detail(e store.Entry) string {
	parts := entryNotes(e)
	add := func(label, value string) {
		if value != "" {
			parts = append(parts, label+visible.Cut(value, detailColumn))
		}
	}
	add(string(e.Decision)+" by ", deciders(e))
	add("reason: ", e.Reason)
	add("grant: ", e.Grant)
	add("when: ", e.Condition)
	add("arguments: ", visible.JSON(e.Arguments))
	add("edited to: ", visible.JSON(e.EditedArguments))
	add("result: ", visible.JSON(e.Result))
	add("message: ", e.Message)
	add("cause: ", e.Cause)
	add("agent: ", e.Agent)
	add("run: ", e.RunID)
	return strings.Join(parts, "; ")
}
