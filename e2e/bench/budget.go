package main

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"
)

var budgetManifest = strings.Replace(addManifest, "rules: [", "rules: [{budget: {sum: args.b, max: 1e9, per: 1d}}, ", 1)

// callsPerRound is few, since each call adds to the window that is being measured.
const callsPerRound = 50

// budget measures a call that takes from a budget, with few and with many calls in its window.
func (b *bench) budget(ctx context.Context) (*table, error) {
	postgres, stop, err := startPostgres(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	t := newTable("A call with a budget", "100 calls in its window", "100,000", "Growth")
	for _, kind := range b.databases(postgres) {
		var windows [2]*window
		for i, size := range []int{100, 100_000} {
			if windows[i], err = b.openWindow(ctx, kind, size); err != nil {
				return nil, fmt.Errorf("%s: %w", kind.name, err)
			}
			defer windows[i].close()
		}
		for range 8 * b.rounds {
			for _, w := range windows {
				if err := w.measure(ctx); err != nil {
					return nil, fmt.Errorf("%s: %w", kind.name, err)
				}
			}
		}
		add := func(what string, few, many []float64) {
			t.add(kind.name+": "+what, figure(median(few)), figure(median(many)), ratio(median(many), median(few)))
		}
		add("server CPU µs", windows[0].cpu, windows[1].cpu)
		add("elapsed µs", windows[0].elapsed, windows[1].elapsed)
	}
	return t, nil
}

// A window is a server whose budget has counted size calls.
type window struct {
	*process
	db           *sql.DB
	size         int
	cpu, elapsed []float64
}

// fillWindow repeats the one call that the budget has counted, a microsecond apart, to $1 in all.
const fillWindow = `
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1 - 1)
INSERT INTO mcp_tools_spends (budget, spent_at, keep_until, total_before, total_after)
SELECT budget, spent_at + i, keep_until, CAST(7 * i AS TEXT), CAST(7 * i + 7 AS TEXT) FROM n, mcp_tools_spends`

func (b *bench) openWindow(ctx context.Context, kind database, size int) (*window, error) {
	location, db, err := kind.create(ctx)
	if err != nil {
		return nil, err
	}
	p, err := b.serve(ctx, budgetManifest, location, overStdio)
	if err != nil {
		return nil, err
	}
	w := &window{process: p, db: db, size: size}
	if err := w.fill(ctx); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *window) fill(ctx context.Context) error {
	if err := w.add(ctx, "add", sqlSum, 1); err != nil {
		return err
	}
	if _, err := w.db.ExecContext(ctx, fillWindow, w.size); err != nil {
		return err
	}
	refusal, err := w.call(ctx, "add", `{"a":1,"b":1e9}`)
	if err == nil && !strings.Contains(fmt.Sprint(refusal.Result.Content), fmt.Sprintf("which %d is spent", 7*w.size)) {
		err = fmt.Errorf("the budget does not count %d calls: %+v", w.size, refusal.Result.Content)
	}
	return err
}

// measure takes one round, and then takes its calls out of the window again.
func (w *window) measure(ctx context.Context) error {
	before, err := w.cpuTime()
	if err != nil {
		return err
	}
	began := time.Now()
	for n := range int64(callsPerRound) {
		if err := w.add(ctx, "add", sqlSum, n); err != nil {
			return err
		}
	}
	w.elapsed = append(w.elapsed, time.Since(began).Seconds()*1e6/callsPerRound)
	after, err := w.cpuTime()
	if err != nil {
		return err
	}
	w.cpu = append(w.cpu, (after-before).Seconds()*1e6/callsPerRound)
	_, err = w.db.ExecContext(ctx, "DELETE FROM mcp_tools_spends WHERE seq > $1", w.size)
	return err
}

func (w *window) close() {
	w.stop()
	w.db.Close()
}
