// Package mutate gives a fuzz test a short run that is the same every time. Go's own fuzzing takes no seed.
package mutate

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// token matches a word, a run of spaces, or any other character.
var token = regexp.MustCompile(`(?s)\w+| +|.`)

// awkward are tokens that parsers tend to get wrong.
var awkward = []string{"\x00", "\xff", "\uFEFF", "\r", "\n", "\\", `"`, "'", "é", "null", "-1", "1e999", "[]", "{}"}

// AddCorpus adds the examples to the corpus of f, and count mutations of them.
func AddCorpus(f *testing.F, count int, examples ...string) {
	f.Helper()
	split := make([][]string, len(examples))
	for i, example := range examples {
		f.Add(example)
		split[i] = token.FindAllString(example, -1)
	}
	known := slices.Concat(split...)
	random := rand.New(rand.NewPCG(1, 0))
	for range count {
		tokens := slices.Clone(split[random.IntN(len(split))])
		for range 1 + random.IntN(3) {
			tokens = change(random, tokens, known)
		}
		f.Add(strings.Join(tokens, ""))
	}
}

// change deletes, repeats or replaces a few neighbouring tokens.
func change(random *rand.Rand, tokens, known []string) []string {
	start := random.IntN(len(tokens) + 1)
	end := min(start+random.IntN(3), len(tokens))
	switch random.IntN(4) {
	case 0:
		return slices.Delete(tokens, start, end)
	case 1:
		return slices.Insert(tokens, start, slices.Clone(tokens[start:end])...)
	case 2:
		return slices.Replace(tokens, start, end, awkward[random.IntN(len(awkward))])
	}
	return slices.Replace(tokens, start, end, known[random.IntN(len(known))])
}
