package main

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// How a sum is written: by a tool in code, and by the sql backend.
const (
	plainSum = "%d"
	sqlSum   = `[{"sum":%d}]`
)

// addManifest has add(a, b), guarded and limited. It ends inside its list of tools.
const addManifest = `
name: bench
limits: {max_calls: 1000000000}
databases: {memory: {url: "sqlite::memory:"}}
rules: [{tools: [add], block: args.a > 1e100, message: Numbers over 1e100 are not added.}]
tools:
` + addTool

const addTool = `
  - name: add
    description: Add two numbers.
    params: {a: {type: number}, b: {type: number}}
    read_only: true
    sql: {database: memory, statement: "SELECT :a + :b AS sum"}
`

// A contender is a server of add(a, b).
type contender struct {
	name string
	program
	sum string
}

const ours = "mcp-tools"

var fastMCP = contender{"Python FastMCP", peerProgram(venv+"/bin/python", "servers/fastmcp/server.py"), plainSum}

// contenders returns the servers that -only selects, with stores of their own.
func (b *bench) contenders(via transport) ([]contender, error) {
	only, err := regexp.Compile(b.only)
	if err != nil {
		return nil, err
	}
	library := func(label string, flags ...string) program {
		if b.profileDir != "" {
			flags = append(flags, "-cpuprofile", filepath.Join(b.profileDir, label+"-"+string(via)+".pprof"))
		}
		return peerProgram(append([]string{b.binary("mcptools")}, flags...)...)
	}
	serve, err := b.serveProgram(addManifest, "")
	return slices.DeleteFunc([]contender{
		{ours, library("plain"), plainSum},
		{ours + ", call log on", library("log", "-store", filepath.Join(b.scratch, string(via)+".db")), plainSum},
		{"`mcp-tools serve`, adding in SQL", serve, sqlSum},
		{"go-sdk", peerProgram(b.binary("gosdk")), plainSum},
		{"mcp-go", peerProgram(b.binary("mcpgo")), plainSum},
		{"TypeScript SDK", peerProgram("node", "servers/typescript/server.js"), plainSum},
		fastMCP,
	}, func(c contender) bool { return !only.MatchString(c.name + " " + string(via)) }), err
}

// peers measures the cost of one call on every server.
func (b *bench) peers(ctx context.Context) (*table, error) {
	if err := installPeers(ctx); err != nil {
		return nil, err
	}
	t := newTable("Server", "stdio: CPU µs", "over ours", "calls/s", "HTTP: CPU µs", "over ours", "calls/s")
	var ahead []string
	for i, via := range []transport{overStdio, overHTTP} {
		contenders, err := b.contenders(via)
		if err != nil {
			return nil, err
		}
		costs, err := b.race(ctx, contenders, via)
		if err != nil {
			return nil, err
		}
		for j, c := range contenders {
			cells := t.row(c.name)[1+3*i:]
			cells[0], cells[2] = figure(costs[j].cpu), whole(costs[j].perSecond)
			if contenders[0].name != ours { // -only left it out.
				continue
			}
			cells[1] = fmt.Sprintf("%.2f×", costs[j].cpu/costs[0].cpu)
			if costs[j].cpu < costs[0].cpu && !strings.Contains(c.name, ours) {
				ahead = append(ahead, fmt.Sprintf("%s on %s", c.name, via))
			}
		}
	}
	if len(ahead) > 0 {
		t.note = "Still ahead of mcp-tools: " + strings.Join(ahead, "; ") + "."
	}
	return t, nil
}

func (b *bench) race(ctx context.Context, contenders []contender, via transport) ([]cost, error) {
	var loads []load
	for _, c := range contenders {
		p, err := b.start(ctx, c.program, via)
		if err != nil {
			return nil, err
		}
		defer p.stop()
		if err := p.expectRefusal(ctx, "add", `{"a":"one","b":2}`); err != nil {
			return nil, fmt.Errorf("%s does not validate: %w", c.name, err)
		}
		l := load{p, inFlight, func(ctx context.Context, n int64) error {
			if err := p.add(ctx, "add", c.sum, n); err != nil {
				return fmt.Errorf("%s on %s: %w", c.name, via, err)
			}
			return nil
		}}
		// Node needs more than one round to compile its hot code.
		if _, err := l.run(ctx, 2*b.round); err != nil {
			return nil, err
		}
		loads = append(loads, l)
	}
	return b.compare(ctx, b.round, loads...)
}
