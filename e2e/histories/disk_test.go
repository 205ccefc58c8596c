package histories

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls/storage"
)

// A disk is the real memory store, made able to forget: it keeps every write, and builds the store anew from
// those that survive.
type disk struct {
	// DB is there for the methods that no history uses.
	storage.DB

	mu     sync.Mutex
	memory *storage.Memory
	writes []write
	// synced is how many of the writes would survive a power cut.
	synced int
}

type write func(storage.Tx) error

func newDisk() *disk { return &disk{memory: storage.NewMemory()} }

func (d *disk) current() *storage.Memory {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.memory
}

// commit runs fn, and keeps what it wrote unless the commit is to be lost. kept is told before any other
// transaction begins.
func (d *disk) commit(durable, isLost bool, fn func(storage.Tx) error, kept func(*transaction)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	tx := &transaction{}
	err := d.memory.Write(context.Background(), durable, func(inner storage.Tx) error {
		tx.Tx = inner
		return fn(tx)
	})
	switch {
	case err != nil && len(tx.writes) > 0:
		panic("a step wrote, and then failed: " + err.Error())
	case err != nil:
		return err
	case isLost:
		d.rebuild()
		return storage.ErrCommitUnknown
	}
	d.writes = append(d.writes, tx.writes...)
	if durable && len(tx.writes) > 0 {
		d.synced = len(d.writes)
	}
	kept(tx)
	return nil
}

func (d *disk) losePower() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.writes = d.writes[:d.synced]
	d.rebuild()
}

func (d *disk) rebuild() {
	d.memory = storage.NewMemory()
	for _, w := range d.writes {
		check(d.memory.Write(context.Background(), true, w))
	}
}

func (d *disk) Write(_ context.Context, durable bool, fn func(storage.Tx) error, _ ...storage.Query) error {
	return d.commit(durable, false, fn, func(*transaction) {})
}

// Renew is the memory store's, spelt as writes that can be played again.
func (d *disk) Renew(ctx context.Context, held, awaited []string, length time.Duration) error {
	return d.Write(ctx, false, func(tx storage.Tx) error {
		for _, row := range must(tx.Calls(storage.Query{IDs: append(append([]string{}, held...), awaited...)})) {
			if slices.Contains(held, row.ID) {
				row.LeaseUntil = time.Now().Add(length)
			}
			if slices.Contains(awaited, row.ID) {
				row.WaitingUntil = time.Now().Add(length)
			}
			check(tx.PutCall(row))
		}
		return nil
	})
}

func (d *disk) Calls(ctx context.Context, q storage.Query) ([]storage.Call, error) {
	return d.current().Calls(ctx, q)
}

func (d *disk) Grants(ctx context.Context, q storage.GrantQuery) ([]storage.Grant, error) {
	return d.current().Grants(ctx, q)
}

func (d *disk) Prune(ctx context.Context, logKeep time.Duration) error {
	return d.current().Prune(ctx, logKeep)
}

func (d *disk) Chain(ctx context.Context, begin func(storage.Head) error, visit func(storage.Entry) error) error {
	return d.current().Chain(ctx, begin, visit)
}

// A transaction keeps its writes, and notes what they amount to.
type transaction struct {
	storage.Tx
	writes []write

	storesRequest, starts, spends, putsCall bool
	grant                                   string
}

func (tx *transaction) do(w write) error {
	tx.writes = append(tx.writes, w)
	return w(tx.Tx)
}

func (tx *transaction) PutCall(c storage.Call) error {
	before := must(tx.Calls(storage.Query{IDs: []string{c.ID}, Detail: storage.ColumnsOnly}))
	isNew := len(before) == 0
	tx.putsCall = true
	tx.storesRequest = tx.storesRequest || c.Reviewed && isNew
	tx.starts = tx.starts || c.Reviewed && c.State == "running" && (isNew || before[0].State != c.State)
	return tx.do(func(tx storage.Tx) error { return tx.PutCall(c) })
}

func (tx *transaction) PutMeter(name string, m storage.Meter) error {
	return tx.do(func(tx storage.Tx) error { return tx.PutMeter(name, m) })
}

func (tx *transaction) PutGrant(g storage.Grant) error {
	tx.grant = g.ID
	return tx.do(func(tx storage.Tx) error { return tx.PutGrant(g) })
}

func (tx *transaction) AddSpend(budget string, s storage.Spend) error {
	tx.spends = true
	return tx.do(func(tx storage.Tx) error { return tx.AddSpend(budget, s) })
}

func (tx *transaction) Append(entries []storage.Entry) error {
	entries = slices.Clone(entries)
	return tx.do(func(tx storage.Tx) error { return tx.Append(slices.Clone(entries)) })
}
