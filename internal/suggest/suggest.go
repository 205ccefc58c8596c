// Package suggest finds the name that a misspelt one was probably meant to be.
package suggest

import "strings"

// longest bounds the work done for a name that came from outside.
const longest = 128

// Nearest returns the valid name closest to name, or "" when none is close
// enough to be a slip of the hand. Case, '-' and '_' make no difference.
func Nearest(name string, valid []string) string {
	if len(name) > longest {
		return ""
	}
	typed := fold(name)
	best, bestDistance := "", max(1, (len(typed)+1)/3)+1
	for _, candidate := range valid {
		if d := distance(typed, fold(candidate)); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	return best
}

var separators = strings.NewReplacer("_", "", "-", "")

func fold(name string) []rune {
	return []rune(separators.Replace(strings.ToLower(name)))
}

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			row[j] = min(previous[j], row[j-1], previous[j-1]) + 1
			switch {
			case a[i-1] == b[j-1]:
				row[j] = min(row[j], previous[j-1])
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
