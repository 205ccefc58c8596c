package calls

import "time"

const (
	// pollInterval is how soon a step taken elsewhere is noticed. A worker makes
	// one query a round, however many calls it watches.
	pollInterval = 50 * time.Millisecond
	// busyPollInterval is for the busyRounds after one that found such a step, since more are then likely.
	busyPollInterval = 5 * time.Millisecond
	busyRounds       = 20
	// pollRows bounds what waiting costs: for each so many calls, a round takes
	// one interval longer.
	pollRows = 250
)

// A pace says how long a worker waits between two looks at the calls that it watches.
type pace struct {
	busyRoundsLeft int
	watched        int
}

// note takes the result of a round.
func (p *pace) note(watched int, foundSteps bool) {
	p.watched = watched
	p.busyRoundsLeft = max(0, p.busyRoundsLeft-1)
	if foundSteps {
		p.busyRoundsLeft = busyRounds
	}
}

func (p *pace) next() time.Duration {
	forRows := min(time.Second, time.Duration(p.watched/pollRows)*pollInterval)
	if p.busyRoundsLeft > 0 {
		return busyPollInterval + forRows
	}
	return pollInterval + forRows
}
