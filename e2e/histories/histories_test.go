package histories

import (
	"flag"
	"fmt"
	"runtime/debug"
	"runtime/pprof"
	"testing"
	"testing/synctest"
)

var (
	histories = flag.Uint64("histories", 300, "how many histories to play")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first history")
)

// Most histories are short, since many short ones meet more races in the same time. One in so many is long.
const (
	shortHistory, longHistory = 14, 120
	longEvery                 = 100
)

// enoughForAll is how many histories are sure to meet all that must happen.
const enoughForAll = 5000

func TestHistories(t *testing.T) {
	// The goroutines of a panic or a deadlock then show their seed too.
	t.Setenv("GODEBUG", "tracebacklabels=1")
	defer debug.SetGCPercent(debug.SetGCPercent(2000)) // The heap is tiny, so collections would be frequent.
	seen := map[string]int{}
	for i := range *histories {
		seed, acts := *firstSeed+i, shortHistory
		if seed%longEvery == 0 {
			acts = longHistory
		}
		synctest.Test(t, func(t *testing.T) {
			pprof.SetGoroutineLabels(pprof.WithLabels(t.Context(), pprof.Labels("seed", fmt.Sprint(seed))))
			w := newWorld(seed)
			w.play(acts)
			if err := judge(w.journal, w.account(), seen); err != nil {
				t.Fatalf("%sseed %d: %v\nTo play it again: go test ./e2e/histories -cpu 1 -histories 1 -seed %[2]d",
					w.journal, seed, err)
			}
		})
	}
	t.Log(seen)
	if *histories < enoughForAll {
		return
	}
	// A run in which little happens proves little.
	for _, what := range mustHappen {
		if seen[what] == 0 {
			t.Errorf("no history had: %s", what)
		}
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
