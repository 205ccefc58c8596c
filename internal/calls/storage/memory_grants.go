package storage

import (
	"context"
	"slices"
	"strings"
	"time"
)

// Grants implements [DB].
func (m *Memory) Grants(_ context.Context, q GrantQuery) ([]Grant, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return (*memoryTx)(m).Grants(q)
}

func (tx *memoryTx) Grants(q GrantQuery) ([]Grant, error) {
	var found []Grant
	now := time.Now()
	for _, g := range slices.Backward(tx.grants) {
		matches := (q.Keys == nil || slices.Contains(q.Keys, g.Key)) && is(q.Scope, g.Scope) &&
			strings.HasPrefix(g.ID, q.IDPrefix) && (!q.Live || g.LiveUntil.After(now))
		if matches {
			g.ReadAt = now
			found = append(found, g)
		}
	}
	return found, nil
}

func (tx *memoryTx) PutGrant(g Grant) error {
	i := slices.IndexFunc(tx.grants, func(stored Grant) bool { return stored.ID == g.ID })
	if i < 0 {
		tx.grants = append(tx.grants, g)
	} else {
		tx.grants[i] = g
	}
	return nil
}
