package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An Error is one mistake in a manifest.
type Error struct {
	File string
	// Line is zero for a mistake that concerns the whole file.
	Line    int
	Message string
}

func (e Error) Error() string {
	if e.Line == 0 {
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
