package executor_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/store"
	"github.com/mcptools/mcp-tools/store/sqlstore"
)

// testdata/stores has a store in each format that was ever released. Every
// later release must read them, and find the same calls identical. A new
// migration adds a file, and replaces none:
//
//	go test ./executor -run TestReleasedStores -write-store format-2.db
var writeStore = flag.String("write-store", "", "write a store of this name into testdata/stores")

const (
	storesDir = "../testdata/stores"
	// century keeps what is open in those stores from lapsing, and their meter from being forgotten.
	century = 100 * 365 * 24 * time.Hour
)

// released returns the executor that wrote those stores. Its tool must not change.
func released(t *testing.T, s *store.Store, within, expires time.Duration) *executor.Executor {
	tools := registry.New()
	check(t, tools.Add(registry.Spec{
		Name: "pay", Description: "Pay a bill.", Destination: "https://bank.example/payments", Confirm: registry.Always,
		InputSchema: json.RawMessage(`{"type":"object",` +
			`"properties":{"to":{"type":"string"},"amount":{"type":"number"}}}`),
		Handler: func(_ context.Context, args schema.Arguments) (registry.Result, error) {
			return registry.Result{JSON: args.JSON}, nil
		},
	}))
	e, err := executor.New(tools, executor.Options{
		Name: "billing", Store: s, Port: &approval.Inbox{}, AnswerWithin: within, Expires: expires,
		Limits: []executor.Limit{{Rate: 2, Per: century}}, Logger: slog.New(slog.DiscardHandler),
	})
	check(t, err)
	t.Cleanup(func() { check(t, e.Close(context.Background())) })
	return e
}

// payTo is a call that is named for the state it is left in.
func payTo(name store.State) executor.Request {
	return by("bot", "run-1", pay(fmt.Sprintf(`{"to":%q,"amount":120.50}`, name)))
}

func openStore(t *testing.T, path string) *store.Store {
	s, err := sqlstore.Open(t.Context(), path)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func TestReleasedStores(t *testing.T) {
	if *writeStore != "" {
		t.Run("write", func(t *testing.T) { writeReleasedStore(t, filepath.Join(storesDir, *writeStore)) })
	}
	files, _ := filepath.Glob(filepath.Join(storesDir, "*.db"))
	migrations, _ := filepath.Glob("../store/sqlstore/migrations/*.sql")
	equal(t, "stores, one for each migration", len(files), max(1, len(migrations)))
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			data, err := os.ReadFile(file)
			check(t, err)
			path := filepath.Join(t.TempDir(), "state.db")
			check(t, os.WriteFile(path, data, 0o600))
			s := openStore(t, path)
			readReleasedStore(t, s) // Before an executor prunes it.
			useReleasedStore(t, s)
		})
	}
}

func readReleasedStore(t *testing.T, s *store.Store) {
	calls, err := s.List(t.Context(), store.Filter{All: true})
	check(t, err)
	var got []string
	for _, c := range calls {
		e := c.Entry()
		var members map[string]json.RawMessage // Format 1 sorted the keys, and later ones keep the schema's order.
		check(t, json.Unmarshal(c.Arguments, &members))
		sorted, err := json.Marshal(members)
		check(t, err)
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", sorted, c.State, e.DecidedBy, e.Reason)))
		equal(t, "origin", []string{c.Name, c.Tool, c.Caller, c.RunID}, []string{"billing", "pay", "bot", "run-1"})
	}
	equal(t, "requests", got, []string{
		`{"amount":120.50,"to":"running"} running finance`,
		`{"amount":120.50,"to":"unknown"} unknown finance`,
		`{"amount":120.50,"to":"expired"} expired`,
		`{"amount":120.50,"to":"done"} done finance`,
		`{"amount":120.50,"to":"revoked"} revoked ops`,
		`{"amount":120.50,"to":"denied"} denied audit Over budget.`,
		`{"amount":120.50,"to":"approved"} approved finance`,
		`{"amount":120.50,"to":"pending"} pending`,
	})

	entries, err := s.Log(t.Context(), store.LogFilter{Caller: "bot", Tool: "pay"})
	check(t, err)
	got = nil
	for _, e := range entries {
		got = append(got, e.Outcome)
		equal(t, "entry is whole", e.Time.IsZero() || e.CallID == "" || e.RequestID == "" || e.Arguments == nil, false)
	}
	equal(t, "log", got, strings.Fields("approved approval-denied revoked approved ok approved outcome-unknown "+
		"expired approved"))
}

func useReleasedStore(t *testing.T, s *store.Store) {
	r := &rig{t: t, Options: executor.Options{Store: s}}
	e := server{Executor: released(t, s, executor.HoldOpen, time.Hour)}
	answer := func(req executor.Request) answer {
		// A call that is not recognised makes a new request, and must not wait for it.
		eof := make(chan struct{})
		close(eof)
		req.Parting = eof
		return r.call(e, req)
	}
	waiting := answer(payTo(store.Pending)).fails(executor.ApprovalPending).err.Resume
	answer(payTo(store.Denied)).fails(executor.ApprovalDenied, "Over budget.")
	answer(payTo(store.Unknown)).fails(executor.OutcomeUnknown)
	contains(t, answer(payTo(store.Done)).result.String(), `{"amount":120.50,"to":"done"}`)
	contains(t, answer(payTo(store.Approved)).result.String(), `"result":{"amount":99}`)

	// With the run before the store was written, that one has filled the meter.
	r.review(waiting, yes)
	answer(payTo(store.Pending)).fails(executor.RunLimitExceeded)
}

func writeReleasedStore(t *testing.T, path string) {
	if _, err := os.Stat(path); err == nil {
		t.Fatalf("%s exists, and a released store is never replaced", path)
	}
	s := openStore(t, path)
	r := &rig{t: t, Options: executor.Options{Store: s}}
	e := server{Executor: released(t, s, time.Millisecond, century)}
	r.pending(e, payTo(store.Pending))
	r.review(r.pending(e, payTo(store.Approved)),
		approval.Decision{Approved: true, DecidedBy: "finance", EditedArguments: json.RawMessage(`{"amount":99}`)})
	r.review(r.pending(e, payTo(store.Denied)), approval.Decision{DecidedBy: "audit", Reason: "Over budget."})
	r.revoke(r.pending(e, payTo(store.Revoked)))
	r.review(r.pending(e, payTo(store.Done)), yes)
	released(t, s, executor.HoldOpen, century).Serve(t.Context(), payTo(store.Done)).Written(false)
	r.pending(server{Executor: released(t, s, time.Millisecond, time.Second)}, payTo(store.Expired))

	// A worker that does not watch its call renews no lease, like a dead one.
	dead := calls.NewWorker((*calls.Store)(s), slog.Default())
	defer dead.Close()
	start := func(req executor.Request) {
		id := r.pending(e, req)
		r.review(id, yes)
		_, err := dead.Start(t.Context(), id, calls.Start{})
		check(t, err)
	}
	start(payTo(store.Unknown))
	time.Sleep(11 * time.Second)
	check(t, s.Prune(t.Context()))
	start(payTo(store.Running))

	db, err := sql.Open("sqlite", path)
	check(t, err)
	defer db.Close()
	_, err = db.Exec("UPDATE mcp_tools_calls SET lease_until = expires_at WHERE state = 'running'")
	check(t, err)
}
