package schema

import (
	"context"
	"time"
)

// stepsBetweenChecks is the work after which the context is consulted again. A
// small call ends sooner, and so never consults it.
const stepsBetweenChecks = 4096

// deadline stops one call's work when its context ends. The zero value never stops.
type deadline struct {
	ctx       context.Context
	unchecked int   // steps since the context was last consulted
	err       error // why the work stopped
}

// allows counts the steps, and reports whether the work may go on.
func (d *deadline) allows(steps int) bool {
	d.unchecked += steps
	if d.unchecked >= stepsBetweenChecks {
		d.check()
	}
	return d.err == nil
}

func (d *deadline) check() {
	d.unchecked = 0
	if d.ctx == nil || d.err != nil {
		return
	}
	d.err = d.ctx.Err()
	// The clock is read too, because a busy process fires a context's timer late.
	end, hasEnd := d.ctx.Deadline()
	if d.err == nil && hasEnd && !time.Now().Before(end) {
		d.err = context.DeadlineExceeded
	}
}
