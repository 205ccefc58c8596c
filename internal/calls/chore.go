package calls

import (
	"context"
	"sync"
	"time"
)

// choreTimeout bounds one round of a chore.
const choreTimeout = 5 * time.Second

// A chore is background work that repeats while there is any, and costs nothing
// while there is none.
type chore struct {
	due chan struct{}
}

// startChore runs do, an interval after each wake and after each round that
// reports more to do, until ctx ends.
func startChore(ctx context.Context, wg *sync.WaitGroup, interval time.Duration, do func(context.Context) (more bool)) chore {
	c := chore{due: make(chan struct{}, 1)}
	wg.Go(func() {
		for {
			select {
			case <-c.due:
			case <-ctx.Done():
				return
			}
			select {
			case <-time.After(interval):
			case <-ctx.Done():
				return
			}
			round, cancel := context.WithTimeout(ctx, choreTimeout)
			if do(round) {
				c.wake()
			}
			cancel()
		}
	})
	return c
}

func (c chore) wake() {
	select {
	case c.due <- struct{}{}:
	default:
	}
}
