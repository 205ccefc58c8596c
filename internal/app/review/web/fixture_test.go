package web_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/policy"
	"github.com/mcptools/mcp-tools/internal/app/review/web"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/server"
	"github.com/mcptools/mcp-tools/store"
)

const (
	financeToken = "finance-token"
	cfoToken     = "cfo-token"
	deskToken    = "desk-token"
	agentToken   = "agent-token"
	// bothToken is a reviewer's who has the agent's name.
	bothToken = "both-token"

	invoice       = `{"amount":120,"customer":"acme"}`
	invoiceSchema = `{"type":"object","required":["customer","amount"],"properties":{
		"customer":{"type":"string"},
		"amount":{"type":"number","exclusiveMinimum":0,"description":"Amount in USD."},
		"note":{"type":"string"},
		"copies":{"enum":[1,2,3]},
		"extra":{"type":"object","additionalProperties":true}}}`
)

// A fixture is an executor with the inbox, whose one tool returns its arguments,
// and the review handler on the same store.
type fixture struct {
	t       *testing.T
	store   *store.Store
	exec    *executor.Executor
	asked   chan string
	handler http.Handler
	logs    lockedBuffer
	// posts counts the POSTs that the handler has had. While blind is set, it tells pollers that nothing has changed.
	posts atomic.Int32
	blind atomic.Bool
}

func setup(t *testing.T, changes ...func(*executor.Options)) *fixture {
	return setupOn(t, store.Memory(), "billing", changes...)
}

func setupOn(t *testing.T, st *store.Store, name string, changes ...func(*executor.Options)) *fixture {
	t.Helper()
	f := &fixture{t: t, store: st, asked: make(chan string, 1)}
	reg := registry.New()
	check(t, reg.Add(registry.Spec{
		Name: "send_invoice", Description: "Send an invoice.", InputSchema: json.RawMessage(invoiceSchema),
		Destination: "POST https://billing.example.com/invoices",
		Handler: func(_ context.Context, args schema.Arguments) (registry.Result, error) {
			return registry.Result{JSON: args.JSON}, nil
		},
	}))
	summary := func(c registry.Call) string { return fmt.Sprint("Invoice ", c.Arguments.Values["customer"]) }
	opts := executor.Options{
		Name: name, Store: st, AnswerWithin: executor.HoldOpen, Logger: slog.New(slog.DiscardHandler),
		Port: &approval.Inbox{Notify: func(_ context.Context, req approval.Request) {
			if req.Edits == 0 {
				f.asked <- req.ID
			}
		}},
		Confirms: []executor.Confirm{{}}, Evaluate: policy.Evaluate, Previews: []executor.Preview{{Summary: summary}},
	}
	for _, change := range changes {
		change(&opts)
	}
	var err error
	f.exec, err = executor.New(reg, opts)
	check(t, err)
	t.Cleanup(func() { _ = f.exec.Close(context.Background()) })
	f.confineTo(name)
	return f
}

// confineTo makes the handler, for the requests of one manifest or of all.
func (f *fixture) confineTo(name string) {
	reviewer := []server.Role{server.Reviewer}
	handler := web.New(f.store, web.Options{
		Name: name, Logger: slog.New(slog.NewTextHandler(&f.logs, nil)), Review: f.exec.Review,
		Authenticate: server.StaticTokens(map[string]server.Identity{
			financeToken: {Name: "finance", Roles: reviewer},
			cfoToken:     {Name: "cfo", Roles: reviewer},
			deskToken:    {Name: "desk", Roles: reviewer},
			bothToken:    {Name: "billing-bot", Roles: reviewer},
			agentToken:   {Name: "billing-bot", Roles: []server.Role{server.Agent}},
		}),
	})
	f.handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			f.posts.Add(1)
		} else if f.blind.Load() {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

func invoiceRequest(arguments string) executor.Request {
	return executor.Request{Tool: "send_invoice", Caller: "billing-bot", Arguments: json.RawMessage(arguments)}
}

// An agent is waiting for its call.
type agent struct {
	id string
	// answer waits for the text that the model gets.
	answer func() string
	leave  func()
}

func (f *fixture) ask(arguments string) agent {
	f.t.Helper()
	ctx, leave := context.WithTimeout(f.t.Context(), 5*time.Minute)
	f.t.Cleanup(leave)
	answered := make(chan string, 1)
	go func() {
		result, err := f.exec.Call(ctx, invoiceRequest(arguments))
		if refusal, ok := errors.AsType[*executor.Error](err); ok {
			result = registry.Text(string(refusal.JSON()))
		}
		answered <- result.String()
	}()
	select {
	case id := <-f.asked:
		return agent{id, func() string { return <-answered }, leave}
	case answer := <-answered:
		f.t.Fatalf("no request was made: %s", answer)
		return agent{}
	}
}

func (f *fixture) request(id string) *store.Call {
	f.t.Helper()
	c, err := f.store.Get(f.t.Context(), id)
	check(f.t, err)
	return c
}

func (f *fixture) wantState(id string, want store.State) {
	f.t.Helper()
	if got := f.request(id).State; got != want {
		f.t.Fatalf("the request is %s, want %s", got, want)
	}
}

func (f *fixture) review(id string, d approval.Decision) {
	f.t.Helper()
	_, err := f.store.Review(f.t.Context(), id, d)
	check(f.t, err)
}

// writeLog adds entries to the call log.
func (f *fixture) writeLog(entries ...calls.Entry) {
	w := calls.NewWorker((*calls.Store)(f.store), slog.New(slog.DiscardHandler))
	defer w.Close()
	for _, e := range entries {
		e.Time, e.Name = time.Now(), "billing"
		w.Append(e)
	}
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s\nis missing from\n%s", part, text)
		}
	}
}
