package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"time"

	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/store"
	"github.com/mcptools/mcp-tools/store/sqlstore"
)

// A reading is one figure of a probe.
type reading struct {
	what  string
	value float64
}

// A probe takes the same readings at any size.
type probe func(ctx context.Context, size int) ([]reading, error)

// growth takes each probe's readings at some size, and at ten times that.
func (b *bench) growth(ctx context.Context) (*table, error) {
	t := newTable("Input, and what is measured", "Small", "Ten times", "Growth")
	for _, g := range []struct {
		input string
		size  int
		probe probe
	}{
		{"100 tools", 100, b.manyTools},
		{"10 KB of arguments", 10_000, b.largeArguments},
		{"100 waiting calls", 100, b.waitingCalls},
		{"100 waiting calls", 100, waitingQueries},
		{"10,000 log rows", 10_000, b.longLog},
	} {
		small, err := g.probe(ctx, g.size)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", g.input, err)
		}
		large, err := g.probe(ctx, 10*g.size)
		if err != nil {
			return nil, fmt.Errorf("ten times %s: %w", g.input, err)
		}
		for i, r := range small {
			t.add(g.input+": "+r.what, figure(r.value), figure(large[i].value), ratio(large[i].value, r.value))
		}
	}
	return t, nil
}

// brief is the length of a round where there are many to take.
func (b *bench) brief() time.Duration { return b.round / 5 }

func (b *bench) manyTools(ctx context.Context, tools int) ([]reading, error) {
	var manifest strings.Builder
	manifest.WriteString(addManifest)
	for i := range tools - 1 {
		manifest.WriteString(strings.Replace(addTool, "name: add", fmt.Sprint("name: add_", i), 1))
	}
	prog, err := b.serveProgram(manifest.String(), "")
	if err != nil {
		return nil, err
	}
	var starts []float64
	for range 1 + b.rounds {
		ms, _, err := b.timeStart(ctx, prog, tools)
		if err != nil {
			return nil, err
		}
		starts = append(starts, ms)
	}
	p, err := b.start(ctx, prog, overStdio)
	if err != nil {
		return nil, err
	}
	defer p.stop()
	listLoad := load{p, 1, func(ctx context.Context, _ int64) error { return p.list(ctx, tools) }}
	costs, err := b.compare(ctx, b.brief(), listLoad, addLoad(p))
	if err != nil {
		return nil, err
	}
	return []reading{
		{"start to first list, ms", median(starts[1:])},
		{"`tools/list`, CPU µs", costs[0].cpu},
		{"a call, CPU µs", costs[1].cpu},
	}, nil
}

func addLoad(p *process) load {
	return load{p, inFlight, func(ctx context.Context, n int64) error { return p.add(ctx, "add", sqlSum, n) }}
}

const measureManifest = addManifest + `
  - name: measure
    description: Count the bytes of a text, and the lines of an order.
    params:
      text: {type: string, default: ""}
      lines:
        type: array
        default: []
        items: {type: object, required: [sku, n], properties: {sku: {type: string}, n: {type: integer, minimum: 1}}}
    sql: {database: memory, statement: "SELECT length(:text) + json_array_length(:lines) AS sum"}
`

func (b *bench) largeArguments(ctx context.Context, size int) ([]reading, error) {
	p, err := b.serve(ctx, measureManifest, "", overStdio)
	if err != nil {
		return nil, err
	}
	defer p.stop()
	measure := func(arguments string, want int) load {
		return load{p, 1, func(ctx context.Context, _ int64) error {
			return p.expect(ctx, "measure", arguments, fmt.Sprintf(sqlSum, want))
		}}
	}
	const line = `{"sku":"A-1","n":2},`
	lines := size / len(line)
	costs, err := b.compare(ctx, b.brief(),
		measure(`{"text":"`+strings.Repeat("x", size)+`"}`, size),
		measure(`{"lines":[`+strings.TrimSuffix(strings.Repeat(line, lines), ",")+`]}`, lines))
	if err != nil {
		return nil, err
	}
	return []reading{{"one string, CPU µs", costs[0].cpu}, {"an array of objects, CPU µs", costs[1].cpu}}, nil
}

func (b *bench) longLog(ctx context.Context, rows int) ([]reading, error) {
	path := filepath.Join(b.scratch, rand.Text()+".db")
	if err := fillLog(ctx, path, rows); err != nil {
		return nil, err
	}
	read := func(want int, flags ...string) load {
		return load{nil, 1, func(ctx context.Context, _ int64) error {
			argv := append([]string{b.binary("mcp-tools"), "log", "--json", "--store", path}, flags...)
			out, err := command(ctx, ".", argv...)
			if got := strings.Count(out, "\n"); err == nil && got != want {
				err = fmt.Errorf("log %v printed %d entries, want %d", flags, got, want)
			}
			return err
		}}
	}
	reads, err := b.compare(ctx, b.brief(), read(20, "--limit", "20"), read(1, "--call-id", "call-7"), read(rows))
	if err != nil {
		return nil, err
	}
	p, err := b.serve(ctx, addManifest, path, overStdio)
	if err != nil {
		return nil, err
	}
	defer p.stop()
	calls, err := b.compare(ctx, b.brief(), addLoad(p))
	if err != nil {
		return nil, err
	}
	return []reading{
		{"`log --limit 20`, ms", reads[0].elapsed() / 1000}, {"`log --call-id`, ms", reads[1].elapsed() / 1000},
		{"`log`, all of it, ms", reads[2].elapsed() / 1000}, {"a call, CPU µs", calls[0].cpu},
	}, nil
}

func fillLog(ctx context.Context, path string, rows int) error {
	st, err := sqlstore.Open(ctx, path)
	if err != nil {
		return err
	}
	defer st.Close()
	const batch = 5000 // A worker's queue is bounded, and closing it writes the queue out.
	for first := 0; first < rows; first += batch {
		worker := calls.NewWorker((*calls.Store)(st), slog.Default())
		for i := first; i < min(first+batch, rows); i++ {
			worker.Append(calls.Entry{
				Time: time.Now(), CallID: fmt.Sprint("call-", i), RunID: "run",
				Caller: "local", Tool: "add", Outcome: store.OK,
			})
		}
		worker.Close()
	}
	return nil
}
