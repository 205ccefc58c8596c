package calls

import (
	"context"
	"time"
)

// SetLeases makes the calls' leases, and their callers' waits, end d from now by the database's clock,
// which a test cannot fake.
func (s *Store) SetLeases(d time.Duration, ids ...string) error {
	return s.db.Renew(context.Background(), ids, ids, d)
}

// RenewNow takes one round of the worker's renewals.
func (w *Worker) RenewNow() { w.renew(context.Background()) }
