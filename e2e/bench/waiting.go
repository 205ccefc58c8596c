package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/store"
	"github.com/mcptools/mcp-tools/store/sqlstore"
)

// watchTime is how long waiting calls are watched: one renewal of their leases.
const watchTime = 2 * time.Second

// waitingCalls leaves waiting calls on the inbox of a real server, and then approves them.
func (b *bench) waitingCalls(ctx context.Context, waiting int) ([]reading, error) {
	// One caller may have only so many requests open.
	tokens := make([]string, waiting/calls.MaxOpenRequests)
	var agents []string
	for i := range tokens {
		tokens[i] = rand.Text()
		agents = append(agents, fmt.Sprintf(`{name: agent-%d, token: %s, tools: ["*"]}`, i, tokens[i]))
	}
	path := filepath.Join(b.scratch, rand.Text()+".db")
	manifest := confirmManifest + "approval: inbox\nauth: {agents: [" + strings.Join(agents, ", ") + "]}\n"
	prog, err := b.serveProgram(manifest, path)
	if err != nil {
		return nil, err
	}
	prog.token = tokens[0]
	p, err := b.start(ctx, prog, overHTTP)
	if err != nil {
		return nil, err
	}
	defer p.stop()
	st, err := sqlstore.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer st.Close()

	ctx, cancel := context.WithTimeout(ctx, 3*patience)
	defer cancel()
	callers, ctx := errgroup.WithContext(ctx)
	for i := range waiting {
		agent := p.with("Authorization", "Bearer "+tokens[i%len(tokens)])
		callers.Go(func() error { return agent.add(ctx, "add", sqlSum, int64(i)) })
	}
	if err := untilPending(ctx, st, waiting); err != nil {
		return nil, err
	}
	watch := func(ctx context.Context, _ int64) error { return pause(ctx, watchTime-settleTime) }
	idle, err := load{p, 1, watch}.run(ctx, settleTime)
	if err != nil {
		return nil, err
	}
	mb, err := p.residentMB()
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := approvePending(ctx, st); err != nil {
		return nil, err
	}
	err = callers.Wait()
	return []reading{
		{"while they wait, CPU ms a second", idle.cpu / 1000 / watchTime.Seconds()}, {"resident, MB", mb},
		{"approving all, to the last result, ms", millisSince(began)},
	}, err
}

// untilPending returns once that many requests are, and their callers have had time to start waiting.
func untilPending(ctx context.Context, st *store.Store, waiting int) error {
	return until(ctx, func() (bool, error) {
		counts, err := st.Count(ctx, "bench")
		time.Sleep(settleTime)
		return counts[store.Pending] == waiting, err
	})
}

// waitingQueries counts what waiting calls ask of the store, which cannot be seen
// from outside a server. So its executor is in this process.
func waitingQueries(ctx context.Context, waiting int) ([]reading, error) {
	reg := registry.New()
	if err := registry.AddFunc(reg, registry.Spec{Name: "wait", Description: "Do nothing.", Confirm: registry.Always},
		func(context.Context, struct{}) (string, error) { return "", nil }); err != nil {
		return nil, err
	}
	db := &countingDB{DB: storage.NewMemory()}
	st := (*store.Store)(calls.New(db))
	exec, err := executor.New(reg, executor.Options{
		Name: "bench", Store: st, Port: &approval.Inbox{}, AnswerWithin: executor.HoldOpen,
		Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return nil, err
	}
	defer exec.Close(ctx)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for i := range waiting {
		request := executor.Request{Tool: "wait", Arguments: json.RawMessage(`{}`), Caller: fmt.Sprint("agent-", i)}
		go exec.Serve(ctx, request)
	}
	if err := untilPending(ctx, st, waiting); err != nil {
		return nil, err
	}
	db.queries.Store(0)
	err = pause(ctx, watchTime)
	return []reading{{"store queries a second", float64(db.queries.Load()) / watchTime.Seconds()}}, err
}

type countingDB struct {
	storage.DB
	queries atomic.Int64
}

func (db *countingDB) Calls(ctx context.Context, q storage.Query) ([]storage.Call, error) {
	db.queries.Add(1)
	return db.DB.Calls(ctx, q)
}

func (db *countingDB) Write(ctx context.Context, durable bool, fn func(storage.Tx) error, _ ...storage.Query) error {
	db.queries.Add(1)
	return db.DB.Write(ctx, durable, fn)
}

func (db *countingDB) Renew(ctx context.Context, held, awaited []string, d time.Duration) error {
	db.queries.Add(1)
	return db.DB.Renew(ctx, held, awaited, d)
}
