package storage

import (
	"context"
	"slices"
	"time"
)

// Result implements [DB].
func (m *Memory) Result(_ context.Context, owner, id string) (Result, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.results {
		if r.ID == id && r.Owner == owner && r.KeepUntil.After(time.Now()) {
			return r, nil
		}
	}
	return Result{}, nil
}

func (tx *memoryTx) PutResult(r Result) error {
	tx.results = slices.DeleteFunc(tx.results, func(other Result) bool { return other.ID == r.ID })
	r.Body = slices.Clone(r.Body)
	tx.results = append(tx.results, r)
	return nil
}

func (tx *memoryTx) TrimResults(owner string, most int) error {
	total := 0
	for i := len(tx.results) - 1; i >= 0; i-- {
		if !is(owner, tx.results[i].Owner) {
			continue
		}
		total += tx.results[i].Size
		if total > most {
			tx.results = slices.Delete(tx.results, i, i+1)
		}
	}
	return nil
}
