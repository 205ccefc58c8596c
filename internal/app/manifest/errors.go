package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mcptools/mcp-tools/internal/redact"
	"github.com/mcptools/mcp-tools/internal/suggest"
)

// An Error is one mistake in a manifest.
type Error struct {
	File string
	// Line is zero for a mistake that concerns the whole file, and negative for one in the [Additions].
	Line    int
	Message string
}

func (e Error) Error() string {
	switch e.Line {
	case addedLine:
		return "in the program's own settings: " + e.Message
	case 0:
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Errors is every mistake in a manifest. Its text has one a line.
type Errors []Error

func (e Errors) Error() string {
	lines := make([]string, len(e))
	for i, mistake := range e {
		lines[i] = mistake.Error()
	}
	return strings.Join(lines, "\n")
}

// A report collects the mistakes of one file.
type report struct {
	path string // as it was given
	// Dir is the absolute folder at which relative paths start.
	Dir      string
	mistakes Errors
	warnings Errors
}

func (r *report) at(line int, format string, args ...any) {
	r.mistakes = append(r.mistakes, Error{r.path, line, fmt.Sprintf(format, args...)})
}

// Errorf reports the first mistake at n.
func (r *report) Errorf(n *Node, format string, args ...any) {
	if !n.faulty {
		n.faulty = true
		r.at(n.line, format, args...)
	}
}

// Warnf records something at n that works, but perhaps not as was meant.
func (r *report) Warnf(n *Node, format string, args ...any) {
	r.warnings = append(r.warnings, Error{r.path, n.line, fmt.Sprintf(format, args...)})
}

// Errorf records a mistake that a later stage found at n, unless it only
// follows from one that was reported there.
func (m *Manifest) Errorf(n *Node, format string, args ...any) {
	if !n.faulty {
		m.IndependentErrorf(n, format, args...)
	}
}

// IndependentErrorf records a mistake at n that cannot follow from another.
func (r *report) IndependentErrorf(n *Node, format string, args ...any) {
	r.at(n.line, format, args...)
}

// Err returns the mistakes so far as [Errors], or nil. They hold no secret.
func (m *Manifest) Err() error {
	if len(m.mistakes) == 0 {
		return nil
	}
	return m.presentable(m.mistakes)
}

// Warnings returns the warnings so far, each with its file and line.
func (m *Manifest) Warnings() (lines []string) {
	for _, warning := range m.presentable(m.warnings) {
		lines = append(lines, warning.Error())
	}
	return lines
}

// Warning words a warning about n as [Manifest.Warnings] would, without recording it.
func (m *Manifest) Warning(n *Node, format string, args ...any) string {
	return m.presentable(Errors{{m.path, n.line, fmt.Sprintf(format, args...)}}).Error()
}

// presentable makes each message one line of plain text, without secrets.
func (m *Manifest) presentable(found Errors) Errors {
	found, hide := found.sorted(), redact.Values(m.Secrets)
	for i := range found {
		found[i].Message = strings.Join(strings.FieldsFunc(hide(found[i].Message), unicode.IsControl), " ")
	}
	return found
}

// Advice says what to write in place of name: the nearest valid name, or else
// the choice.
func Advice(name string, valid []string) string {
	const mostListed = 20
	switch near := suggest.Nearest(name, valid); {
	case near != "":
		return fmt.Sprintf("did you mean %q?", near)
	case len(valid) == 0:
		return "none is declared"
	case len(valid) > mostListed:
		return "use one of " + strings.Join(valid[:mostListed], ", ") + ", …"
	}
	return "use one of " + strings.Join(valid, ", ")
}

// sorted orders the mistakes by line. One that is reached through several
// aliases is kept once.
func (e Errors) sorted() Errors {
	seen := map[Error]bool{}
	unique := slices.DeleteFunc(slices.Clone(e), func(mistake Error) bool {
		repeated := seen[mistake]
		seen[mistake] = true
		return repeated
	})
	slices.SortStableFunc(unique, func(a, b Error) int { return cmp.Compare(a.Line, b.Line) })
	return unique
}
