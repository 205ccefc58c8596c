package main

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"time"
)

// demoTools is how many tools the demo lists.
const demoTools = 4

// startup measures what an agent waits for, and then keeps in memory, for a stdio server.
func (b *bench) startup(ctx context.Context) (*table, error) {
	if err := installPeers(ctx); err != nil {
		return nil, err
	}
	demo := func(store string) program {
		path := filepath.Join(store, "state.db")
		return program{argv: []string{b.binary("mcp-tools"), "serve", "--demo", "--store", path}}
	}
	demoWithNewStore := func() program { return demo(filepath.Join(b.scratch, rand.Text())) }
	servers := []struct {
		name              string
		program           func() program
		tools             int
		millis, megabytes []float64
	}{
		{name: "`mcp-tools serve --demo`", tools: demoTools, program: func() program { return demo(b.scratch) }},
		{name: "the same, creating its store", tools: demoTools, program: demoWithNewStore},
		{name: fastMCP.name, tools: 1, program: func() program { return fastMCP.program }},
	}
	for range 1 + b.rounds {
		for i := range servers {
			s := &servers[i]
			ms, mb, err := b.timeStart(ctx, s.program(), s.tools)
			if err != nil {
				return nil, err
			}
			s.millis, s.megabytes = append(s.millis, ms), append(s.megabytes, mb)
		}
	}
	t := newTable("Server", "Start to first `tools/list`, ms", "FastMCP's over it", "Resident when idle, MB")
	slowest := median(servers[len(servers)-1].millis[1:])
	for _, s := range servers {
		ms := median(s.millis[1:])
		t.add(s.name, figure(ms), ratio(slowest, ms), figure(median(s.megabytes[1:])))
	}
	return t, nil
}

// timeStart returns the milliseconds from exec to a list of tools, and the resident memory afterwards.
func (b *bench) timeStart(ctx context.Context, prog program, tools int) (ms, mb float64, err error) {
	began := time.Now()
	p, err := b.start(ctx, prog, overStdio)
	if err != nil {
		return 0, 0, err
	}
	defer p.stop()
	if err := p.list(ctx, tools); err != nil {
		return 0, 0, err
	}
	ms = millisSince(began)
	time.Sleep(settleTime)
	mb, err = p.residentMB()
	return ms, mb, err
}

func millisSince(t time.Time) float64 { return time.Since(t).Seconds() * 1000 }
