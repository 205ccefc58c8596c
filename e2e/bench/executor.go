package main

import (
	"context"
	"errors"
	"fmt"
)

// executor runs the executor's own Go benchmark.
func (b *bench) executor(ctx context.Context) (*table, error) {
	test := b.binary("executor.test")
	if _, err := command(ctx, "../..", "go", "test", "-c", "-o", test, "./executor"); err != nil {
		return nil, err
	}
	t := newTable("Validation, a guard and a run limit", "µs a call", "Allocations")
	for i, label := range []string{"On one processor, as on stdio", "On two, one call at a time"} {
		var micros, allocations []float64
		for range b.rounds {
			out, err := command(ctx, ".", test, "-test.run=^$", "-test.bench=^BenchmarkCall$",
				fmt.Sprint("-test.benchtime=", b.round), fmt.Sprint("-test.cpu=", i+1))
			if err != nil {
				return nil, err
			}
			ns, nsErr := numberAfter(`BenchmarkCall\S*\s+\d+\s`, out)
			allocs, allocsErr := numberAfter(`BenchmarkCall.* B/op`, out)
			if err := errors.Join(nsErr, allocsErr); err != nil {
				return nil, err
			}
			micros, allocations = append(micros, ns/1000), append(allocations, allocs)
		}
		t.add(label, figure(median(micros)), whole(median(allocations)))
	}
	return t, nil
}
