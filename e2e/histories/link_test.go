package histories

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// A fault is what goes wrong at one step in the store. Before and after are of the step's commit.
type fault string

const (
	refused      fault = "a refused step"
	lostCommit   fault = "a lost commit"
	lostAnswer   fault = "a lost answer to a commit"
	killedBefore fault = "a kill before a step"
	killedAfter  fault = "a kill after a step"
	frozenBefore fault = "a freeze before a step"
	frozenAfter  fault = "a freeze after a step"
	powerCut     fault = "a power cut"
)

var faults = []fault{refused, lostCommit, lostAnswer, killedBefore, killedAfter, frozenBefore, frozenAfter, powerCut}

var errAway = errors.New("the store cannot be reached")

// A link is one process's way to the store, and where its faults happen.
type link struct {
	*disk
	world *world
	// place is the server's among the world's.
	place int
	seed  uint64
	// dead says that the process was killed. Its goroutines run on, but nothing that they do has an effect.
	dead atomic.Bool
	// thaw is when a freeze ends, in Unix nanoseconds.
	thaw atomic.Int64
}

// dice depend on the time and not on earlier throws, so that a history does not turn on which of two
// goroutines that wake together throws first.
func (l *link) dice(kind uint64) *rand.Rand {
	return rand.New(rand.NewPCG(l.seed+kind, uint64(time.Now().UnixNano())*0x9e3779b97f4a7c15))
}

func (l *link) frozenFor() time.Duration { return time.Until(time.Unix(0, l.thaw.Load())) }

// freeze may outlast a lease.
func (l *link) freeze(r *rand.Rand) {
	l.thaw.Store(time.Now().Add(pick(r, 500*time.Millisecond, 3*time.Second, 12*time.Second)).UnixNano())
}

// step takes one step in the store. One step in rarity has a fault, for each that the world's chance says.
func (l *link) step(ctx context.Context, r *rand.Rand, rarity int, do func(isLost bool) error) error {
	trouble := l.world.anyFault(r, rarity)
	if trouble == frozenBefore {
		l.freeze(r)
	}
	travel := time.Duration(r.Int64N(int64(pick(r, time.Millisecond, 5*time.Millisecond, 40*time.Millisecond))))
	if err := sleep(ctx, max(travel, l.frozenFor()+travel)); err != nil {
		return err
	}
	if trouble == killedBefore {
		l.world.kill(l)
	}
	if trouble == refused || l.dead.Load() {
		return errAway
	}
	err := do(trouble == lostCommit)
	switch trouble {
	case powerCut:
		l.losePower()
	case killedAfter:
		l.world.kill(l)
		return errAway
	case frozenAfter: // A suspended process does not notice its deadlines.
		l.freeze(r)
		time.Sleep(l.frozenFor())
	case lostAnswer:
		if err == nil {
			return storage.ErrCommitUnknown
		}
	}
	return err
}

func sleep(ctx context.Context, d time.Duration) error {
	deadline, hasDeadline := ctx.Deadline()
	if hasDeadline && time.Until(deadline) < d {
		time.Sleep(time.Until(deadline))
		return context.DeadlineExceeded
	}
	time.Sleep(d)
	return ctx.Err()
}

// Reads and renewals are many, and would otherwise have most of the faults.
const writeRarity, readRarity = 1, 8

func read[T any](ctx context.Context, l *link, query func() ([]T, error)) (rows []T, err error) {
	err = l.step(ctx, l.dice(1), readRarity, func(bool) (err error) {
		rows, err = query()
		return err
	})
	if err != nil {
		return nil, errAway
	}
	return rows, nil
}

func (l *link) Calls(ctx context.Context, q storage.Query) ([]storage.Call, error) {
	return read(ctx, l, func() ([]storage.Call, error) { return l.disk.Calls(ctx, q) })
}

func (l *link) Grants(ctx context.Context, q storage.GrantQuery) ([]storage.Grant, error) {
	return read(ctx, l, func() ([]storage.Grant, error) { return l.disk.Grants(ctx, q) })
}

func (l *link) Renew(ctx context.Context, held, awaited []string, d time.Duration) error {
	return l.step(ctx, l.dice(2), readRarity, func(bool) error { return l.disk.Renew(ctx, held, awaited, d) })
}

func (l *link) Write(ctx context.Context, durable bool, fn func(storage.Tx) error, _ ...storage.Query) error {
	return l.step(ctx, l.dice(3), writeRarity, func(isLost bool) error {
		return l.commit(durable, isLost, fn, func(tx *transaction) { l.world.journal.noteCommit(ctx, tx) })
	})
}
