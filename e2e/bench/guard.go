package main

import (
	"context"
	"fmt"
	"strings"
)

// guard measures Python tools behind guard, and behind FastMCP and MCPToolkit. Each round is a new process.
func (b *bench) guard(ctx context.Context) (*table, error) {
	if _, err := command(ctx, "../..", "make", ".venv/installed"); err != nil {
		return nil, err
	}
	// pip does this for an installed package, but not for one that is used from its source.
	if _, err := command(ctx, "../..", ".venv/bin/python", "-m", "compileall", "python/src"); err != nil {
		return nil, err
	}
	t := newTable("20 tools", "`guard`", "FastMCP and `MCPToolkit`", "Ratio")
	for _, kind := range []string{"toolkits", "functions"} {
		var ready, call [2][]float64
		for range b.rounds {
			for i, way := range []string{"guard", "fastmcp"} {
				readyMS, callMS, err := b.measurePython(ctx, way, kind)
				if err != nil {
					return nil, err
				}
				ready[i], call[i] = append(ready[i], readyMS), append(call[i], callMS)
			}
		}
		add := func(what string, ms [2][]float64) {
			ours, theirs := median(ms[0]), median(ms[1])
			t.add(kind+": "+what, fmt.Sprintf("%.3g", ours), fmt.Sprintf("%.4g", theirs),
				fmt.Sprintf("%.3f", ours/theirs))
		}
		add("ready, ms", ready)
		add("a call, ms", call)
	}
	return t, nil
}

func (b *bench) measurePython(ctx context.Context, way, kind string) (readyMS, callMS float64, _ error) {
	out, err := command(ctx, "../..", ".venv/bin/python", "e2e/bench/guard/measure.py", way, kind,
		b.binary("mcp-tools"))
	if err != nil {
		return 0, 0, err
	}
	_, figures, _ := strings.Cut(out, "measured ")
	if _, err := fmt.Sscan(figures, &readyMS, &callMS); err != nil {
		return 0, 0, fmt.Errorf("no figures in %q: %w", out, err)
	}
	return readyMS, callMS, nil
}
