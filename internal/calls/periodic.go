package calls

import (
	"context"
	"time"
)

// taskTimeout bounds one round of a periodicTask.
const taskTimeout = 5 * time.Second

// A periodicTask is background work that repeats while there is any, and costs nothing
// while there is none.
type periodicTask struct {
	due chan struct{}
}

// repeat runs do, an interval after each wake and after each round that
// reports more to do, until ctx ends.
func (w *Worker) repeat(
	ctx context.Context, interval func() time.Duration, do func(context.Context) bool,
) periodicTask {
	c := periodicTask{due: make(chan struct{}, 1)}
	w.tasks.Go(func() {
		for {
			select {
			case <-c.due:
			case <-ctx.Done():
				return
			}
			select {
			case <-time.After(interval()):
			case <-ctx.Done():
				return
			}
			round, cancel := context.WithTimeout(ctx, taskTimeout)
			if do(round) {
				c.wake()
			}
			cancel()
		}
	})
	return c
}

func (c periodicTask) wake() {
	select {
	case c.due <- struct{}{}:
	default:
	}
}

func every(interval time.Duration) func() time.Duration {
	return func() time.Duration { return interval }
}
