package serve_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/manifest"
	"github.com/mcptools/mcp-tools/internal/app/serve"
	"github.com/mcptools/mcp-tools/internal/app/serve/telemetry"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/schema"
	"github.com/mcptools/mcp-tools/server"
	"github.com/mcptools/mcp-tools/store"
)

// team has two agents with every tool, one with a single tool, and a reviewer.
var team = manifest.Auth{
	Agents: []manifest.Agent{
		{Name: "bot", Tokens: []string{"bot-token"}, Tools: []string{"*"}},
		{Name: "twin", Tokens: []string{"twin-token"}, Tools: []string{"*"}},
		{Name: "reader", Tokens: []string{"reader-token"}, Tools: []string{"look*"}},
	},
	Reviewers: []manifest.Reviewer{{Name: "finance", Tokens: []string{"finance-token"}}},
}

// A rig is a running service with the tools look, and pay, which needs approval.
type rig struct {
	settings serve.Settings
	auth     manifest.Auth
	exec     executor.Options
	client   *http.Client
	// finish, unless nil, holds pay until it is closed.
	finish chan struct{}

	t              *testing.T
	service        *serve.Service
	url, announced string
	log            lockedBuffer
	payments       atomic.Int32
	// terminate and forceStop are the first signal and the second.
	terminate, forceStop func()
	served               func() error
}

func start(t *testing.T, r *rig) *rig {
	t.Helper()
	r.t, r.client = t, cmp.Or(r.client, &http.Client{Transport: &http.Transport{}})
	r.settings.Addr = cmp.Or(r.settings.Addr, "127.0.0.1:0")
	logger := slog.New(slog.NewTextHandler(&r.log, nil))
	svc, err := serve.New(r.settings, r.auth, logger)
	must(t, err)
	must(t, svc.Listen())
	r.service = svc
	var out strings.Builder
	svc.Announce(&out)
	r.announced = out.String()
	r.url = strings.TrimSuffix(strings.Fields(r.announced)[1], "/mcp")

	metrics, st := telemetry.NewMetrics(), cmp.Or(r.exec.Store, store.Memory())
	r.exec.Name, r.exec.Store, r.exec.Port = "shop", st, &approval.Inbox{}
	r.exec.Logger, r.exec.Observe = logger, metrics.Observe
	r.exec.AnswerWithin = cmp.Or(r.exec.AnswerWithin, executor.HoldOpen)
	exec, err := executor.New(r.tools(), r.exec)
	must(t, err)

	ctx, terminate := context.WithCancel(context.Background())
	forced, forceStop := context.WithCancel(context.Background())
	served := async(func() error {
		return svc.Serve(ctx, forced, serve.Parts{
			MCP: server.New(exec, server.Options{Logger: logger}), Executor: exec, Store: st, Name: "shop",
			Metrics: metrics.Handler(exec, st, "shop", logger),
		})
	})
	r.terminate, r.forceStop, r.served = terminate, forceStop, served
	t.Cleanup(func() {
		terminate()
		forceStop()
		_ = served()
	})
	return r
}

func (r *rig) tools() *registry.Registry {
	reg := registry.New()
	must(r.t, reg.Add(registry.Spec{Name: "look", Description: "Look.", ReadOnly: true,
		Handler: func(context.Context, schema.Arguments) (registry.Result, error) {
			return registry.Text("seen"), nil
		}}))
	unlessRulesAsk := func(registry.Call) bool { return len(r.exec.Confirms) == 0 }
	must(r.t, reg.Add(registry.Spec{Name: "pay", Description: "Pay.", Confirm: unlessRulesAsk,
		InputSchema: json.RawMessage(`{"type":"object","properties":{"amount":{"type":"number"}}}`),
		Handler: func(ctx context.Context, _ schema.Arguments) (registry.Result, error) {
			r.payments.Add(1)
			if r.finish != nil {
				select {
				case <-r.finish:
				case <-ctx.Done():
				}
			}
			return registry.Text("paid"), ctx.Err()
		}}))
	return reg
}

// A reply with the status 0 is a failure to get one, which body describes.
type reply struct {
	status int
	header http.Header
	body   string
}

// send takes a route such as "GET /readyz", and further headers as names and values.
func (r *rig) send(route, token, body string, headers ...string) reply {
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(r.t.Context(), method, r.url+path, strings.NewReader(body))
	if err != nil {
		return reply{body: err.Error()}
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := r.client.Do(req)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer resp.Body.Close()
	data, _ := io.ReadAll(resp.Body)
	return reply{resp.StatusCode, resp.Header, string(data)}
}

const listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`

// call returns the body of the answer, which is never under an HTTP error status.
func (r *rig) call(token, tool string, headers ...string) string {
	return r.callWith(token, fmt.Sprintf(`{"name":%q}`, tool), headers...)
}

func (r *rig) callWith(token, params string, headers ...string) string {
	got := r.send("POST /mcp", token, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`+params+`}`, headers...)
	if got.status >= 300 {
		r.t.Errorf("a call got the status %d: %s", got.status, got.body)
	}
	return got.body
}

// pending waits until an agent is waiting for a decision on a request, and returns its id.
func (r *rig) pending(caller string) (id string) {
	r.t.Helper()
	eventually(r.t, "a request by "+caller, func() bool {
		open, _ := r.exec.Store.List(r.t.Context(), store.Filter{})
		for _, call := range open {
			if call.Caller == caller && call.State == store.Pending && call.Waiting {
				id = call.ID
			}
		}
		return id != ""
	})
	return id
}

func (r *rig) approve(token, id string) reply {
	return r.send("POST /approvals/api/requests/"+id+"/approve", token, "{}")
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

// async starts f, and returns a function that waits for its result.
func async[T any](f func() T) func() T {
	result := sync.OnceValue(f)
	go result()
	return result
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

// take returns what was written since the last time.
func (b *lockedBuffer) take() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.text.Reset()
	return b.text.String()
}
