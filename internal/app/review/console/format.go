package console

import (
	"fmt"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/app/review/visible"
	"github.com/mcptools/mcp-tools/internal/plainjson"
)

// printJSON prints v in one of package visible's layouts.
func (c *Console) printJSON(v any, layout func([]byte) string) error {
	data, err := plainjson.Marshal(v)
	if err != nil {
		return err
	}
	return c.print(layout(data) + "\n")
}

func (c *Console) print(text string) error {
	_, err := fmt.Fprint(c.Out, text)
	return err
}

// fields builds a block of labelled lines.
type fields struct {
	strings.Builder
	colour bool
}

// text adds a line, unless value is empty.
func (f *fields) text(label, value string) {
	if value != "" {
		f.add(label, visible.Text(value))
	}
}

func (f *fields) json(label string, value []byte) {
	if len(value) > 0 {
		f.add(label, visible.IndentedJSON(value))
	}
}

// list adds lines that are already safe to print, unless there are none.
func (f *fields) list(label string, lines []string) {
	if len(lines) > 0 {
		f.add(label, strings.Join(lines, "\n"))
	}
}

func (f *fields) add(label, lines string) {
	const width = 11
	fmt.Fprintf(f, "%-*s%s\n", width, label, strings.ReplaceAll(lines, "\n", "\n"+strings.Repeat(" ", width)))
}

// formatDuration rounds d down to its largest unit, or its two largest from an hour up.
func formatDuration(d time.Duration) string {
	d = max(d, 0)
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd%02dh", d/time.Hour/24, d/time.Hour%24)
}

// formatWindow writes a chosen length of time exactly, as in 1d, 90m or 1.5s.
func formatWindow(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return d.String()
}

func formatTime(t time.Time) string { return t.Local().Format(time.DateTime) }

// formatRelative gives t, and how far it is from now.
func formatRelative(t, now time.Time) string {
	switch {
	case t.IsZero():
		return ""
	case t.After(now):
		return fmt.Sprintf("%s (in %s)", formatTime(t), formatDuration(t.Sub(now)))
	}
	return fmt.Sprintf("%s (%s ago)", formatTime(t), formatDuration(now.Sub(t)))
}

func by(name string) string {
	if name == "" {
		return ""
	}
	return " by " + name
}
