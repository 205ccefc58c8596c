package executor_test

import (
	"errors"
	"testing"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/store"
)

// rewrite changes a call's row behind the store's back.
func (r *rig) rewrite(id string, change func(*storage.Call)) {
	r.requests()
	check(r.t, r.db.Write(r.t.Context(), false, func(tx storage.Tx) error {
		rows, err := tx.Calls(storage.Query{IDs: []string{id}})
		check(r.t, err)
		change(&rows[0])
		return tx.PutCall(rows[0])
	}))
}

func TestADamagedRequest(t *testing.T) {
	for name, damage := range map[string]func(*storage.Call){
		"record":    func(row *storage.Call) { row.Body = row.Body[:40] },
		"arguments": func(row *storage.Call) { row.Payload = []byte(`{"arguments":{"amo`) },
	} {
		inboxScenario(t, name+": hides no other, never runs, and can be revoked", func(t *testing.T, r *rig) {
			s := r.start()
			damaged, whole := r.pending(s, pay(five)), r.pending(s, pay(`{"amount":6}`))
			r.review(damaged, yes)
			r.rewrite(damaged, damage)

			listed := r.requests()
			equal(t, "listed", []string{listed[0].ID, listed[1].ID}, []string{whole, damaged})
			equal(t, "damaged", []bool{listed[0].Damaged, listed[1].Damaged}, []bool{false, true})
			r.call(s, pay(five)).fails(executor.InternalError, damaged, "damaged", "revoke")
			_, err := r.Store.Review(t.Context(), damaged, yes)
			equal(t, "cannot be decided", errors.Is(err, store.ErrDamaged), true)

			r.revoke(damaged)
			r.pending(s, pay(five))
			r.ran()
		})
	}
	inboxScenario(t, "of a newer release is not rewritten", func(t *testing.T, r *rig) {
		id := r.pending(r.start(), pay(five))
		r.rewrite(id, func(row *storage.Call) { row.Body = []byte(`{"version":99}`) })
		_, err := r.Store.Revoke(t.Context(), id, "ops")
		contains(t, err.Error(), "newer release")
		equal(t, "state", r.latest().State, store.Pending)
	})
}
