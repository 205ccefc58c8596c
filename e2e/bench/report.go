package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

const docsPath = "../../docs/performance.md"

// A table prints as Markdown: a column of labels, columns of figures, and a note.
type table struct {
	rows [][]string
	note string
}

func newTable(heading ...string) *table { return &table{rows: [][]string{heading}} }

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

// row returns the row with the label, which it adds if need be.
func (t *table) row(label string) []string {
	for _, row := range t.rows {
		if row[0] == label {
			return row
		}
	}
	row := make([]string, len(t.rows[0]))
	row[0] = label
	t.add(row...)
	return row
}

func (t *table) String() string {
	var text strings.Builder
	for i, row := range t.rows {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Fprintf(&text, "|---|%s\n", strings.Repeat("--:|", len(row)-1))
		}
	}
	if t.note != "" {
		fmt.Fprintf(&text, "\n%s\n", t.note)
	}
	return text.String()
}

// figure prints no more digits than a measurement has.
func figure(v float64) string {
	if v < 9.95 {
		return strconv.FormatFloat(v, 'f', 1, 64)
	}
	return whole(v)
}

func whole(v float64) string {
	digits := strconv.FormatFloat(v, 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func ratio(a, b float64) string { return figure(a/b) + "×" }

func hardware() string {
	model := "unknown processor"
	info, _ := os.ReadFile("/proc/cpuinfo") // Not every architecture names its model.
	if m := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); m != nil {
		model = string(m[1])
	}
	return fmt.Sprintf("Measured on %d cores of %s, shared with the load generator; %s/%s, %s.",
		runtime.NumCPU(), model, runtime.GOOS, runtime.GOARCH, runtime.Version())
}

// updateDocs replaces what stands between <!-- NAME --> and <!-- end --> for each name.
func updateDocs(path string, sections map[string]string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	page := string(data)
	for name, text := range sections {
		start, end := "<!-- "+name+" -->\n\n", "\n<!-- end -->"
		before, rest, _ := strings.Cut(page, start)
		_, after, found := strings.Cut(rest, end)
		if !found {
			return fmt.Errorf("%s has no place marked for %s", path, name)
		}
		page = before + start + text + end + after
	}
	return os.WriteFile(path, []byte(page), 0o644)
}
