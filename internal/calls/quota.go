package calls

import (
	"fmt"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// runIdle is how long a run lasts without a call.
const runIdle = time.Hour

// slots is how finely a rate's window is divided. Calls that share a slot are
// forgotten with its last, so a rate errs on the side of refusing, by at most
// one slot's time.
const slots = 60

// A Meter counts the calls of one run or one caller against
// quotas. It is forgotten after an idle hour, or its longest window.
type Meter struct {
	Name   string
	Quotas []Quota
}

// A Quota allows Max calls: in any period of length Window or, if that is zero,
// in the life of its meter.
type Quota struct {
	Name   string
	Max    int
	Window time.Duration
	// Format1Name is the name under which a store of format 1 may have counted its calls.
	Format1Name string
}

// A QuotaError means that a quota is used up.
type QuotaError struct {
	Quota Quota
	// RetryIn is when a quota with a window next has room.
	RetryIn time.Duration
}

func (e *QuotaError) Error() string { return fmt.Sprintf("quota %q is used up", e.Quota.Name) }

// reading is a meter's stored state at one time.
type reading struct {
	storage.Meter
	now time.Time
}

// check reads the meters, and fails if a quota has no room.
func check(tx storage.Tx, meters []Meter) ([]reading, error) {
	readings := make([]reading, len(meters))
	for i, m := range meters {
		r := &readings[i]
		var err error
		if r.now, err = tx.Now(); err != nil {
			return nil, err
		}
		if r.Meter, err = tx.Meter(m.Name); err != nil {
			return nil, err
		}
		if !r.KeepUntil.After(r.now) {
			r.Meter = storage.Meter{Uses: map[string][]storage.Use{}}
		}
		for _, q := range m.Quotas {
			if err := r.room(q); err != nil {
				return nil, err
			}
		}
	}
	return readings, nil
}

func take(tx storage.Tx, meters []Meter) error {
	readings, err := check(tx, meters)
	if err != nil {
		return err
	}
	_, err = takeUpTo(tx, meters, readings, 1)
	return err
}

// takeUpTo counts n calls, or as many as every quota has room for, and returns how many.
func takeUpTo(tx storage.Tx, meters []Meter, readings []reading, n int) (int, error) {
	for i, m := range meters {
		for _, q := range m.Quotas {
			n = min(n, readings[i].spare(q))
		}
	}
	for i, m := range meters {
		r := &readings[i]
		r.keepFor(runIdle)
		for _, q := range m.Quotas {
			r.count(q, n)
			r.keepFor(q.Window)
		}
		if err := tx.PutMeter(m.Name, r.Meter); err != nil {
			return 0, err
		}
	}
	return n, nil
}

// recent returns the uses that still count against q.
func (r *reading) recent(q Quota) []storage.Use {
	uses, counted := r.Uses[q.Name]
	if !counted {
		uses = r.Uses[q.Format1Name]
	}
	for q.Window > 0 && len(uses) > 0 && r.now.Sub(time.UnixMicro(uses[0].Last)) >= q.Window {
		uses = uses[1:]
	}
	return uses
}

// spare returns how many more calls q allows.
func (r *reading) spare(q Quota) int {
	spare := q.Max
	for _, u := range r.recent(q) {
		spare -= u.Count
	}
	return spare
}

func (r *reading) room(q Quota) error {
	if r.spare(q) > 0 {
		return nil
	}
	refusal := &QuotaError{Quota: q}
	if uses := r.recent(q); q.Window > 0 && len(uses) > 0 {
		refusal.RetryIn = time.UnixMicro(uses[0].Last).Add(q.Window).Sub(r.now)
	}
	return refusal
}

func (r *reading) count(q Quota, calls int) {
	uses, now := r.recent(q), r.now.UnixMicro()
	slot := max(1, q.Window.Microseconds()/slots)
	if n := len(uses); n > 0 && (q.Window == 0 || uses[n-1].Last/slot == now/slot) {
		uses[n-1] = storage.Use{Last: now, Count: uses[n-1].Count + calls}
	} else {
		uses = append(uses, storage.Use{Last: now, Count: calls})
	}
	r.Uses[q.Name] = uses
}

func (r *reading) keepFor(d time.Duration) {
	if until := r.now.Add(d); until.After(r.KeepUntil) {
		r.KeepUntil = until
	}
}
