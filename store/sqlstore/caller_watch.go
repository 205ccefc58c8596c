package sqlstore

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A callerWatch aborts a transaction that is still going on a grace after one of its callers has left.
type callerWatch struct {
	grace time.Duration
	abort func()

	callerLeft atomic.Bool
	// ended is done by whichever comes first, the abort or stop.
	ended   sync.Once
	inTime  bool
	unwatch []func() bool
}

func (c *callerWatch) add(w *write) {
	c.unwatch = append(c.unwatch, context.AfterFunc(w.ctx, func() {
		c.callerLeft.Store(true)
		time.AfterFunc(c.grace, func() { c.ended.Do(c.abort) })
	}))
}

// stop reports whether it came before the abort.
func (c *callerWatch) stop() (inTime bool) {
	c.ended.Do(func() { c.inTime = true })
	for _, unwatch := range c.unwatch {
		unwatch()
	}
	c.unwatch = nil
	return c.inTime
}
