package histories

import (
	"flag"
	"fmt"
	"testing"
	"testing/synctest"
)

var histories = flag.Int("histories", 24, "how many histories to play")

const steps = 250

func TestHistories(t *testing.T) {
	played, seen := 0, map[string]int{}
	for seed := range *histories {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, uint64(seed))
				w.play(steps)
				judge(t, w.journal, w.account(), seen)
			})
			played++
		})
	}
	t.Log(seen)
	if played < *histories {
		return
	}
	// A history in which little runs proves little.
	for _, way := range []string{freely, byVotes, byQuorum, byGrant, edited, overBudget, afterALostCommit} {
		if seen[way] == 0 {
			t.Errorf("no call ran %s", way)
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
