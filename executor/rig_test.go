package executor_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/calls/storage"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A rig is a store and a tool that any number of executors share. Set its
// exported fields, then start one.
type rig struct {
	// Spec declares the tool "pay". Its handler takes Takes, and returns its arguments.
	Spec  registry.Spec
	Takes time.Duration
	executor.Options

	t       *testing.T
	db      *flakyDB
	logs    syncBuffer
	mu      sync.Mutex
	effects []string
	stopped atomic.Int32
}

// scenario runs a test on a fake clock, with a tool that needs no approval.
func scenario(t *testing.T, name string, test func(*testing.T, *rig)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			r := &rig{t: t, db: &flakyDB{DB: storage.NewMemory()}}
			r.Store, r.Logger = (*store.Store)(calls.New(r.db)), slog.New(slog.NewTextHandler(&r.logs, nil))
			r.Spec = registry.Spec{
				Name: "pay", Description: "Pay a bill.", Handler: r.handle,
				InputSchema: json.RawMessage(`{"type":"object","required":["amount"],` +
					`"properties":{"amount":{"type":"number"},"to":{"type":"string"}}}`),
			}
			test(t, r)
		})
	})
}

// inboxScenario is scenario with a tool that a person approves.
func inboxScenario(t *testing.T, name string, test func(*testing.T, *rig)) {
	scenario(t, name, func(t *testing.T, r *rig) {
		r.Spec.Confirm, r.Port = registry.Always, &approval.Inbox{}
		test(t, r)
	})
}

func (r *rig) handle(ctx context.Context, args schema.Arguments) (registry.Result, error) {
	r.mu.Lock()
	r.effects = append(r.effects, string(args.JSON))
	r.mu.Unlock()
	if err := pause(ctx, r.Takes); err != nil {
		r.stopped.Add(1)
		return registry.Result{}, err
	}
	return registry.Result{JSON: args.JSON}, nil
}

// returns makes the tool give a fixed answer.
func (r *rig) returns(result registry.Result, err error) {
	r.Spec.Handler = func(ctx context.Context, args schema.Arguments) (registry.Result, error) {
		_, _ = r.handle(ctx, args)
		return result, err
	}
}

// port makes the tool need the approval of a port that decides after a while, and returns what it was asked.
func (r *rig) port(after time.Duration, d approval.Decision) (asked func() []approval.Request) {
	var requests []approval.Request
	r.Spec.Confirm = registry.Always
	r.Port = approval.Func(func(ctx context.Context, req approval.Request) (approval.Decision, error) {
		r.mu.Lock()
		requests = append(requests, req)
		r.mu.Unlock()
		return d, pause(ctx, after)
	})
	return func() []approval.Request {
		r.mu.Lock()
		defer r.mu.Unlock()
		return slices.Clone(requests)
	}
}

// A server is an executor with a link of its own to the rig's store.
type server struct {
	*executor.Executor
	link *flakyDB
}

// tools returns the rig's tool as it stands, and the tool "ping".
func (r *rig) tools() *registry.Registry {
	r.t.Helper()
	tools := registry.New()
	check(r.t, tools.Add(r.Spec))
	check(r.t, registry.AddFunc(tools, registry.Spec{Name: "ping", Description: "Answer.", ReadOnly: true},
		func(context.Context, struct{}) (string, error) { return "pong", nil }))
	return tools
}

// start returns a server for the rig as it stands.
func (r *rig) start() server {
	r.t.Helper()
	opts, link := r.Options, &flakyDB{DB: r.db}
	if opts.Store != nil {
		opts.Store = (*store.Store)(calls.New(link))
	}
	e, err := executor.New(r.tools(), opts)
	check(r.t, err)
	r.t.Cleanup(func() { check(r.t, e.Close(context.Background())) })
	return server{e, link}
}

// die leaves the store as a killed process would: it never hears of the server again.
func (s server) die() { s.link.set(down) }

const five = `{"amount":5}`

func pay(arguments string) executor.Request {
	return executor.Request{Tool: "pay", Arguments: json.RawMessage(arguments)}
}

// An answer is what a caller got, and how long it waited.
type answer struct {
	t      *testing.T
	result registry.Result
	err    *executor.Error
	took   time.Duration
}

func (r *rig) call(s server, req executor.Request) answer {
	return r.callIn(context.Background(), s, req)
}

func (r *rig) callIn(ctx context.Context, s server, req executor.Request) answer {
	began := time.Now()
	result, err := s.Call(ctx, req)
	a := answer{t: r.t, result: result, took: time.Since(began)}
	errors.As(err, &a.err)
	return a
}

// begin makes a call, and returns once it is waiting.
func (r *rig) begin(ctx context.Context, s server, req executor.Request) <-chan answer {
	answers := make(chan answer, 1)
	go func() { answers <- r.callIn(ctx, s, req) }()
	synctest.Wait()
	return answers
}

func (a answer) is(text string) answer {
	a.t.Helper()
	if a.err != nil || a.result.String() != text {
		a.t.Fatalf("got %q, %v; want %q", a.result, a.err, text)
	}
	return a
}

func (a answer) fails(kind executor.Kind, saying ...string) answer {
	a.t.Helper()
	if a.err == nil || !errors.Is(a.err, kind) {
		a.t.Fatalf("got %q, %v; want %s", a.result, a.err, kind)
	}
	contains(a.t, a.err.Message, saying...)
	return a
}

func (a answer) hides(text string) answer {
	a.t.Helper()
	if strings.Contains(a.err.Error(), text) {
		a.t.Fatalf("%q leaks %q", a.err, text)
	}
	return a
}

func (a answer) within(d time.Duration) answer {
	a.t.Helper()
	if a.took > d {
		a.t.Fatalf("the answer took %s, want at most %s", a.took, d)
	}
	return a
}

// pending makes a call that is left waiting for approval, and returns its request's id.
func (r *rig) pending(s server, req executor.Request) string {
	r.t.Helper()
	return r.call(s, req).fails(executor.ApprovalPending).err.Resume
}

var yes = approval.Decision{Approved: true, DecidedBy: "finance"}

func edit(arguments string) approval.Decision {
	return approval.Decision{Approved: true, EditedArguments: json.RawMessage(arguments)}
}

func (r *rig) review(id string, d approval.Decision) {
	r.t.Helper()
	_, err := r.Store.Review(context.Background(), id, d)
	check(r.t, err)
}

func (r *rig) revoke(id string) {
	r.t.Helper()
	_, err := r.Store.Revoke(context.Background(), id, "ops")
	check(r.t, err)
}

// requests returns every request, newest first.
func (r *rig) requests() []*store.Call {
	r.t.Helper()
	synctest.Wait()
	calls, err := r.Store.List(context.Background(), store.Filter{All: true})
	check(r.t, err)
	return calls
}

func (r *rig) latest() *store.Call { return r.requests()[0] }

// ran checks the arguments of every run of the tool so far.
func (r *rig) ran(want ...string) {
	r.t.Helper()
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	equal(r.t, "runs", r.effects, want)
}

// log returns the call log, once the batches have been written.
func (r *rig) log() (outcomes string, entries []store.Entry) {
	time.Sleep(time.Second)
	entries, err := r.Store.Log(context.Background(), store.LogFilter{})
	check(r.t, err)
	for _, e := range entries {
		outcomes += " " + e.Outcome
	}
	return strings.TrimSpace(outcomes), entries
}

// A flakyDB is a database that can fail.
type flakyDB struct {
	storage.DB
	health atomic.Int32
	// loseCommit, if set, is asked about each call that is written. On a yes the
	// transaction ends in doubt, having been saved or not as the second value says.
	loseCommit func(storage.Call) (lose, saved bool)
}

const (
	healthy int32 = iota
	full          // Reads work, and writes fail.
	down          // Everything fails at once.
	stuck         // Everything waits.
)

var errDisk = errors.New("the disk is on fire")

func (db *flakyDB) set(health int32) { db.health.Store(health) }

func (db *flakyDB) fault(ctx context.Context, from int32) error {
	switch health := db.health.Load(); {
	case health == stuck:
		<-ctx.Done()
		return ctx.Err()
	case health >= from:
		return errDisk
	}
	return nil
}

func (db *flakyDB) Write(ctx context.Context, durable bool, fn func(storage.Tx) error, _ ...storage.Query) error {
	if err := db.fault(ctx, down); err != nil {
		return err
	}
	doubtful := &doubtfulTx{loseCommit: db.loseCommit}
	err := db.DB.Write(ctx, durable, func(tx storage.Tx) error {
		if db.health.Load() == full {
			tx = fullTx{tx}
		}
		doubtful.Tx = tx
		return fn(doubtful)
	})
	if doubtful.lost {
		return storage.ErrCommitUnknown
	}
	return err
}

type doubtfulTx struct {
	storage.Tx
	loseCommit func(storage.Call) (lose, saved bool)
	lost       bool
}

func (tx *doubtfulTx) PutCall(c storage.Call) error {
	if tx.loseCommit != nil {
		var saved bool
		tx.lost, saved = tx.loseCommit(c)
		if tx.lost && !saved {
			return errDisk
		}
	}
	return tx.Tx.PutCall(c)
}

func (db *flakyDB) Renew(ctx context.Context, held, awaited []string, d time.Duration) error {
	if err := db.fault(ctx, full); err != nil {
		return err
	}
	return db.DB.Renew(ctx, held, awaited, d)
}

func (db *flakyDB) Calls(ctx context.Context, q storage.Query) ([]storage.Call, error) {
	if err := db.fault(ctx, down); err != nil {
		return nil, err
	}
	return db.DB.Calls(ctx, q)
}

type fullTx struct{ storage.Tx }

func (fullTx) PutCall(storage.Call) error           { return errDisk }
func (fullTx) PutMeter(string, storage.Meter) error { return errDisk }
func (fullTx) Append([]storage.Entry) error         { return errDisk }

type syncBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s = %+v, want %+v", what, got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q lacks %q", text, part)
		}
	}
}
