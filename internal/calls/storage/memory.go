package storage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// Memory is a DB that ends with the process.
type Memory struct {
	mu      sync.Mutex
	calls   map[string]*memoryCall
	byKey   map[string][]*memoryCall
	live    map[string]*memoryCall
	meters  map[string]Meter
	grants  []Grant            // oldest first
	spends  map[string][]Spend // oldest first
	results []Result           // oldest first
	log     []Entry
	head    Head
	seq     int64
}

type memoryCall struct {
	Call
	seq int64
}

// NewMemory returns an empty database.
func NewMemory() *Memory {
	return &Memory{
		calls:  map[string]*memoryCall{},
		byKey:  map[string][]*memoryCall{},
		live:   map[string]*memoryCall{},
		meters: map[string]Meter{},
		spends: map[string][]Spend{},
	}
}

// Write implements [DB].
func (m *Memory) Write(ctx context.Context, _ bool, fn func(Tx) error, _ ...Query) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	return fn((*memoryTx)(m))
}

// Calls implements [DB].
func (m *Memory) Calls(_ context.Context, q Query) ([]Call, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return (*memoryTx)(m).Calls(q)
}

// Renew implements [DB].
func (m *Memory) Renew(_ context.Context, held, awaited []string, d time.Duration) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	until := time.Now().Add(d)
	for _, c := range m.byID(held) {
		c.LeaseUntil = until
	}
	for _, c := range m.byID(awaited) {
		c.WaitingUntil = until
	}
	return nil
}

// Prune implements [DB].
func (m *Memory) Prune(_ context.Context, logKeep time.Duration) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	for id, c := range m.calls {
		if c.KeepUntil.After(now) || c.LeaseUntil.After(now) {
			continue
		}
		delete(m.calls, id)
		delete(m.live, id)
		m.byKey[c.Key] = slices.DeleteFunc(m.byKey[c.Key], func(other *memoryCall) bool { return other == c })
		if len(m.byKey[c.Key]) == 0 {
			delete(m.byKey, c.Key)
		}
	}
	maps.DeleteFunc(m.meters, func(_ string, meter Meter) bool { return !meter.KeepUntil.After(now) })
	m.grants = slices.DeleteFunc(m.grants, func(g Grant) bool { return !g.KeepUntil.After(now) })
	for budget, spends := range m.spends {
		m.spends[budget] = slices.DeleteFunc(spends, func(s Spend) bool { return !s.KeepUntil.After(now) })
	}
	maps.DeleteFunc(m.spends, func(_ string, spends []Spend) bool { return len(spends) == 0 })
	m.results = slices.DeleteFunc(m.results, func(r Result) bool { return !r.KeepUntil.After(now) })
	m.pruneLog(logKeep)
	return nil
}

// Ping implements [DB].
func (m *Memory) Ping(context.Context) error { return nil }

// Close implements [DB].
func (m *Memory) Close() error { return nil }

func (m *Memory) byID(ids []string) []*memoryCall {
	found := make([]*memoryCall, 0, len(ids))
	for _, id := range ids {
		if c := m.calls[id]; c != nil {
			found = append(found, c)
		}
	}
	return found
}

// candidates narrows a search as an index would.
func (m *Memory) candidates(q Query) []*memoryCall {
	switch {
	case q.IDs != nil:
		return m.byID(q.IDs)
	case q.Keys != nil:
		var found []*memoryCall
		for _, key := range q.Keys {
			found = append(found, m.byKey[key]...)
		}
		return found
	case q.Live:
		return slices.Collect(maps.Values(m.live))
	default:
		return slices.Collect(maps.Values(m.calls))
	}
}

func (m *Memory) storedBefore(c *memoryCall, id string) bool {
	return id == "" || m.calls[id] != nil && c.seq < m.calls[id].seq
}

func is(wanted, value string) bool { return wanted == "" || wanted == value }

// memoryTx is a Memory whose mutex is held.
type memoryTx Memory

func (tx *memoryTx) Now() (time.Time, error) { return time.Now(), nil }

func (tx *memoryTx) Calls(q Query) ([]Call, error) {
	found := slices.DeleteFunc((*Memory)(tx).candidates(q), func(c *memoryCall) bool {
		match := (q.Keys == nil || slices.Contains(q.Keys, c.Key)) && is(q.Scope, c.Scope) && is(q.Caller, c.Caller) &&
			strings.HasPrefix(c.ID, q.IDPrefix) && (c.Reviewed || !q.Reviewed) && (c.Live || !q.Live) &&
			(q.States == nil || slices.Contains(q.States, c.State)) && (*Memory)(tx).storedBefore(c, q.BeforeID)
		return !match
	})
	slices.SortFunc(found, func(a, b *memoryCall) int { return cmp.Compare(b.seq, a.seq) })
	if q.Limit > 0 && len(found) > q.Limit {
		found = found[:q.Limit]
	}
	calls, now := make([]Call, len(found)), time.Now()
	for i, c := range found {
		calls[i] = c.Call
		calls[i].ReadAt = now
		if q.Detail != WithPayload {
			calls[i].Payload = nil
		} else if c.Payload == nil {
			calls[i].Payload = []byte{}
		}
	}
	return calls, nil
}

func (tx *memoryTx) PutCall(c Call) error {
	stored := tx.calls[c.ID]
	if stored == nil {
		tx.seq++
		stored = &memoryCall{seq: tx.seq}
		tx.calls[c.ID] = stored
		tx.byKey[c.Key] = append(tx.byKey[c.Key], stored)
	}
	if c.Payload == nil {
		c.Payload = stored.Payload
	}
	stored.Call = c
	if c.Live {
		tx.live[c.ID] = stored
	} else {
		delete(tx.live, c.ID)
	}
	return nil
}

func (tx *memoryTx) Meter(name string) (Meter, error) { return tx.meters[name], nil }

func (tx *memoryTx) PutMeter(name string, m Meter) error {
	tx.meters[name] = m
	return nil
}
