package console_test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/review/console"
	"github.com/mcptools/mcp-tools/internal/app/review/logtext"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/store"
)

func TestCSVCellsStayText(t *testing.T) {
	marked := []string{
		"=1+1", "+1", "-1", "@SUM(A1)", "  =1", "＝1", "#N/A", "'a", "007", "1e5", "12345678901234567890", "1,5", "50%",
		"$5", "(5)", "1/2", "2026-01-31", "2026-01-31T09:00:00", "9:30 PM", "Mar-1", "5 May 2020", "TRUE", "false",
	}
	cells := map[string]string{
		"\t=1": `\u0009=1`, "a\r\n=1": `a\u000d\n=1`, "a;=1+1": `a\u003b=1+1`,
		strings.Repeat("x", 40_000): strings.Repeat("x", 15_999) + "…",
	}
	for _, text := range marked {
		cells[text] = "'" + text
	}
	for _, text := range []string{"job-17", "5c0e7b1d", "marketing-2", "may", `say "a, b"; c`, "[1,2]", "José 📦"} {
		cells[text] = text
	}
	for text, want := range cells {
		f := setup(t)
		w := calls.NewWorker((*calls.Store)(f.Store), f.Logger)
		w.Append(calls.Entry{Time: time.Now(), RunID: text, Outcome: store.OK})
		w.Close()
		f.check(f.Log(t.Context(), store.LogFilter{}, logtext.Formats["csv"], false))
		rows, err := csv.NewReader(strings.NewReader(f.printed("\ufeffentry,time,"))).ReadAll()
		f.check(err)
		if got := rows[1][slices.Index(rows[0], "run_id")]; got != want {
			t.Errorf("%.40q became %.40q, want %.40q", text, got, want)
		}
	}
}

func TestReadCheckpoints(t *testing.T) {
	hash := strings.Repeat("5a", 32)
	for text, want := range map[string]string{
		"7 H":                                 "[7 H]",
		"\ufeff7 H\r\n\r\n# Monday\r8\tH \n":  "[7 H 8 H]",
		"2026-01-31 7 H":                      "[7 H]",
		`INF log checkpoint checkpoint="7 H"`: "[7 H]",
		"":                                    "it has no checkpoint",
		"7 H\n8 5a5a":                         "line 2: a checkpoint is",
		"1,007 H":                             "line 1: a checkpoint is",
		"7 H8 H":                              "line 1: a checkpoint is",
		"7 H 8 H":                             "line 1: give each",
	} {
		got, err := console.ReadCheckpoints(strings.NewReader(strings.ReplaceAll(text, "H", hash)))
		said := strings.ReplaceAll(fmt.Sprint(got), hash, "H")
		if err != nil {
			said = err.Error()
		}
		if !strings.HasPrefix(said, want) {
			t.Errorf("%q: got %s, want %s", text, said, want)
		}
	}
}
