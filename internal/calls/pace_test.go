package calls

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAWorkerLooksSoonerWhileOthersTakeSteps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p pace
		for _, round := range []struct {
			name       string
			after      time.Duration
			watched    int
			foundSteps bool
			want       time.Duration
		}{
			{"nothing has happened", 0, 1, false, 50 * time.Millisecond},
			{"a step is found", 0, 1, true, 5 * time.Millisecond},
			{"every caller has left", 0, 0, false, 5 * time.Millisecond},
			{"one is back", 249 * time.Millisecond, 1, false, 5 * time.Millisecond},
			{"no more steps came", time.Millisecond, 1, false, 50 * time.Millisecond},
			{"many calls wait", 0, 1000, true, 205 * time.Millisecond},
		} {
			time.Sleep(round.after)
			p.note(round.watched, round.foundSteps)
			if got := p.next(); got != round.want {
				t.Errorf("%s: the pause is %s, want %s", round.name, got, round.want)
			}
		}
	})
}
