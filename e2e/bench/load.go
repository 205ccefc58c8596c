package main

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// inFlight is how many calls are open at once, unless a table says otherwise.
const inFlight = 16

// settleTime is a little more than the call log waits before it writes.
const settleTime = 250 * time.Millisecond

// An operation does one unit of work and checks its outcome. n is different each time.
type operation func(ctx context.Context, n int64) error

var operations atomic.Int64

// A load is an operation that some workers repeat, each as fast as it is answered.
type load struct {
	// server is the process whose CPU time is counted, if any.
	server  *process
	workers int
	op      operation
}

// A cost is what a load came to.
type cost struct {
	// cpu is in microseconds an operation.
	cpu       float64
	perSecond float64
}

// elapsed is the microseconds that an operation took, in a load of one worker.
func (c cost) elapsed() float64 { return 1e6 / c.perSecond }

func (l load) cpuTime() (time.Duration, error) {
	if l.server == nil {
		return 0, nil
	}
	return l.server.cpuTime()
}

// run keeps the load up for d. One wrong answer fails it.
func (l load) run(ctx context.Context, d time.Duration) (cost, error) {
	ctx, cancel := context.WithTimeout(ctx, d+patience)
	defer cancel()
	before, err := l.cpuTime()
	if err != nil {
		return cost{}, err
	}
	var done atomic.Int64
	began := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for range l.workers {
		group.Go(func() error {
			for more := true; more; more = time.Since(began) < d {
				if err := l.op(ctx, operations.Add(1)); err != nil {
					return err
				}
				done.Add(1)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return cost{}, err
	}
	n, took := float64(done.Load()), time.Since(began)
	// Work that a server puts off, such as writing its log, is part of the cost.
	if l.server != nil {
		time.Sleep(min(d, settleTime))
	}
	after, err := l.cpuTime()
	return cost{cpu: (after - before).Seconds() * 1e6 / n, perSecond: n / took.Seconds()}, err
}

// compare runs the loads in turn, round after round, so that a change in the
// machine's speed falls on all alike. It returns each one's medians. A first
// round warms caches and compilers, and is not counted.
func (b *bench) compare(ctx context.Context, d time.Duration, loads ...load) ([]cost, error) {
	cpu, perSecond := make([][]float64, len(loads)), make([][]float64, len(loads))
	for range 1 + b.rounds {
		for i, l := range loads {
			c, err := l.run(ctx, d)
			if err != nil {
				return nil, err
			}
			cpu[i], perSecond[i] = append(cpu[i], c.cpu), append(perSecond[i], c.perSecond)
		}
	}
	costs := make([]cost, len(loads))
	for i := range costs {
		costs[i] = cost{median(cpu[i][1:]), median(perSecond[i][1:])}
	}
	return costs, nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// until polls for a condition.
func until(ctx context.Context, met func() (bool, error)) error {
	for {
		if ok, err := met(); ok || err != nil {
			return err
		}
		if err := pause(ctx, 5*time.Millisecond); err != nil {
			return err
		}
	}
}
