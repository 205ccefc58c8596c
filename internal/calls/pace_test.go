package calls

import (
	"slices"
	"testing"
	"time"
)

func TestAWorkerLooksSoonerWhileOthersTakeSteps(t *testing.T) {
	var p pace
	var millis []time.Duration
	for _, foundSteps := range append([]bool{false, true}, make([]bool, 20)...) {
		p.note(1, foundSteps)
		millis = append(millis, p.next()/time.Millisecond)
	}
	want := slices.Concat([]time.Duration{50}, slices.Repeat([]time.Duration{5}, 20), []time.Duration{50})
	if !slices.Equal(millis, want) {
		t.Errorf("the pauses are %d ms, want %d", millis, want)
	}
	p.note(1000, true)
	if got := p.next(); got != 205*time.Millisecond {
		t.Errorf("with 1,000 calls the pause is %s", got)
	}
}
