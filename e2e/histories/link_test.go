package histories

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// A link is one process's way to the store. It is slow, may lose the answer to a commit, and can be cut.
type link struct {
	storage.DB
	journal *journal
	faulty  bool
	cut     atomic.Bool

	mu     sync.Mutex
	random *rand.Rand
}

var errCut = errors.New("the link is cut")

func (l *link) intN(n int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.random.IntN(n)
}

// travel takes its time before a step and none after it, so what a step leads to is noted in order.
func (l *link) travel() error {
	longest := 20 * time.Millisecond
	if l.intN(6) == 0 {
		longest = 400 * time.Millisecond
	}
	time.Sleep(time.Duration(l.intN(int(longest))))
	if l.cut.Load() {
		return errCut
	}
	return nil
}

func (l *link) Calls(ctx context.Context, q storage.Query) ([]storage.Call, error) {
	if err := l.travel(); err != nil {
		return nil, err
	}
	return l.DB.Calls(ctx, q)
}

func (l *link) Grants(ctx context.Context, q storage.GrantQuery) ([]storage.Grant, error) {
	if err := l.travel(); err != nil {
		return nil, err
	}
	return l.DB.Grants(ctx, q)
}

func (l *link) Renew(ctx context.Context, held, awaited []string, d time.Duration) error {
	if l.cut.Load() {
		return errCut
	}
	return l.DB.Renew(ctx, held, awaited, d)
}

func (l *link) Write(ctx context.Context, durable bool, fn func(storage.Tx) error) error {
	if err := l.travel(); err != nil {
		return err
	}
	if l.faulty && l.intN(40) == 0 {
		return storage.ErrCommitUnknown
	}
	spy := &startSpy{}
	err := l.DB.Write(ctx, durable, func(tx storage.Tx) error {
		spy.Tx = tx
		return fn(spy)
	})
	if err != nil {
		return err
	}
	if committed, ok := ctx.Value(onCommitKey{}).(func()); ok {
		committed()
	}
	if spy.started != "" && l.faulty && l.intN(6) == 0 {
		l.journal.note(lostStart{spy.started})
		return storage.ErrCommitUnknown
	}
	return nil
}

type onCommitKey struct{}

// noting returns a context under which the first commit puts what in the journal.
func (j *journal) noting(what any) context.Context {
	return context.WithValue(context.Background(), onCommitKey{}, sync.OnceFunc(func() { j.note(what) }))
}

// A startSpy sees which call, if any, a transaction starts by approval.
type startSpy struct {
	storage.Tx
	started string
}

func (tx *startSpy) PutCall(c storage.Call) error {
	if c.Reviewed && c.State == "running" {
		before := must(tx.Calls(storage.Query{IDs: []string{c.ID}}))
		if len(before) == 0 || before[0].State != c.State {
			var record struct {
				CallID string `json:"call_id"`
			}
			check(json.Unmarshal(c.Body, &record))
			tx.started = record.CallID
		}
	}
	return tx.Tx.PutCall(c)
}
