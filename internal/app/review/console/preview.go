package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// This file lays out previews, and other text of many lines.

// margin sets quoted lines apart from our own.
const margin = "│ "

func (f *fields) preview(p *approval.Preview) {
	if p == nil {
		return
	}
	var lines []string
	switch {
	case p.Error != "":
		f.block("Preview", "FAILED: "+p.Error)
	case p.Content == "":
		f.text("Preview", "(empty)")
	case p.Format == approval.TableFormat:
		lines = tableLines([]byte(p.Content))
	case p.Format == approval.JSONFormat:
		lines = strings.Split(visible.IndentedJSON([]byte(p.Content)), "\n")
	default:
		lines = visible.Lines(p.Content)
	}
	for i, line := range lines {
		if f.colour && p.Format == approval.DiffFormat {
			line = colourDiffLine(line)
		}
		lines[i] = margin + line
	}
	f.list("Preview", lines)
	if p.Truncated {
		f.text("WARNING", "the preview is cut short, so the call does more than it shows")
	}
	if strings.Contains(p.Content, "[redacted]") {
		f.text("WARNING", "parts of the preview are masked; the arguments are whole")
	}
	if p.Recheck && p.Error == "" {
		f.text("Recheck", "the call runs only if this preview is still true when it starts")
	}
}

func colourDiffLine(line string) string {
	colour := map[string]string{"+": "32", "-": "31", "@": "36"}[line[:min(1, len(line))]]
	if colour == "" {
		return line
	}
	return "\x1b[" + colour + "m" + line + "\x1b[0m"
}

// tableLines falls back on JSON unless the rows are objects with the same keys.
func tableLines(content []byte) []string {
	rows := plainjson.Members(content)
	if len(rows) == 0 {
		return []string{"(no rows)"}
	}
	var out strings.Builder
	var header []string
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for i, row := range rows {
		var names, cells []string
		for _, cell := range plainjson.Members(row.Value) {
			names, cells = append(names, visible.Text(cell.Key)), append(cells, visible.JSON(cell.Value))
		}
		if i == 0 {
			header = names
			fmt.Fprintln(table, strings.Join(header, "\t"))
		}
		if row.Value[0] != '{' || !slices.Equal(names, header) {
			return strings.Split(visible.IndentedJSON(content), "\n")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	table.Flush()
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}

// block adds text that may have several lines.
func (f *fields) block(label, text string) {
	if !strings.Contains(text, "\n") {
		f.text(label, text)
		return
	}
	f.list(label, withMargin("", text))
}

func withMargin(indent, text string) []string {
	lines := visible.Lines(text)
	for i := range lines {
		lines[i] = indent + margin + lines[i]
	}
	return lines
}

// arguments adds JSON, but writes an argument that is several lines of text as those lines.
func (f *fields) arguments(label string, arguments json.RawMessage) {
	var lines []string
	hasText := false
	for _, m := range plainjson.Members(arguments) {
		name := visible.JSON(plainjson.Quote(m.Key)) + ":"
		var text string
		if bytes.HasPrefix(m.Value, []byte(`"`)) && json.Unmarshal(m.Value, &text) == nil &&
			strings.Contains(text, "\n") {
			hasText = true
			if !strings.HasSuffix(text, "\n") {
				name += " (no line break at its end)"
			}
			lines = append(append(lines, name), withMargin("  ", text)...)
		} else {
			lines = append(lines, name+" "+visible.IndentedJSON(m.Value))
		}
	}
	if hasText {
		f.list(label, lines)
	} else {
		f.json(label, arguments)
	}
}

// headline is a request in a few words.
func headline(r approval.Request) string { return visible.Text(cmp.Or(r.Summary, r.Tool)) }
