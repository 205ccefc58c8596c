package calls

import "time"

const (
	// pollInterval is how soon a step taken elsewhere is noticed. A worker makes
	// one query a round, however many calls it watches.
	pollInterval = 50 * time.Millisecond
	// busyPollInterval is for the busyTime after such a step was found, since more are then likely.
	busyPollInterval = 5 * time.Millisecond
	busyTime         = 250 * time.Millisecond
	// pollRows bounds what waiting costs: for each so many calls, a round takes
	// one interval longer.
	pollRows = 250
)

// A pace says how long a worker waits between two looks at the calls that it watches.
type pace struct {
	busyUntil time.Time
	watched   int
}

// note takes the result of a round. A moment with nothing to watch does not end the busy time,
// since callers that were answered together come back together.
func (p *pace) note(watched int, foundSteps bool) {
	p.watched = watched
	if foundSteps {
		p.busyUntil = time.Now().Add(busyTime)
	}
}

func (p *pace) next() time.Duration {
	forRows := min(time.Second, time.Duration(p.watched/pollRows)*pollInterval)
	if time.Now().Before(p.busyUntil) {
		return busyPollInterval + forRows
	}
	return pollInterval + forRows
}
