package serve_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mcptools/mcp-tools/approval"
	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/serve"
	"github.com/mcptools/mcp-tools/internal/testkit/pgtest"
	"github.com/mcptools/mcp-tools/store"
	"github.com/mcptools/mcp-tools/store/sqlstore"
)

// running returns once the bot's approved payment has started.
func (r *rig) running() (id string, answer func() string) {
	answer = async(func() string { return r.call("bot-token", "pay") })
	id = r.pending("bot")
	equal(r.t, "approval", r.approve("finance-token", id).status, 200)
	eventually(r.t, "the payment", func() bool { return r.payments.Load() == 1 })
	return id, answer
}

func (r *rig) awaitReadiness(status int) {
	r.t.Helper()
	eventually(r.t, fmt.Sprint("/readyz to answer ", status), func() bool {
		return r.send("GET /readyz", "", "").status == status
	})
}

func TestDrain(t *testing.T) {
	t.Parallel()
	r := start(t, &rig{auth: team, finish: make(chan struct{})})
	id, running := r.running()
	waiting := async(func() string { return r.call("twin-token", "pay") })
	r.pending("twin")

	r.terminate()
	contains(t, waiting(), "approval-pending")
	equal(t, "/readyz", r.send("GET /readyz", "", "").status, 503)
	equal(t, "/healthz", r.send("GET /healthz", "", "").status, 200)
	close(r.finish)
	contains(t, running(), "paid")
	must(t, r.served())

	call, err := r.exec.Store.Get(t.Context(), id)
	must(t, err)
	equal(t, "the record", call.State, store.Done)
	equal(t, "payments", r.payments.Load(), 1)
}

func TestDrainDelayServesAsUsual(t *testing.T) {
	t.Parallel()
	r := start(t, &rig{auth: team, settings: serve.Settings{DrainDelay: time.Hour}})
	r.terminate()
	r.awaitReadiness(503)
	_, answer := r.running()
	contains(t, answer(), "paid")
}

func TestSecondSignalStopsAtOnce(t *testing.T) {
	t.Parallel()
	r := start(t, &rig{auth: team, finish: make(chan struct{})})
	_, answer := r.running()
	r.terminate()
	r.awaitReadiness(503)
	r.forceStop()
	contains(t, fmt.Sprint(r.served()), "without waiting")
	if strings.Contains(answer(), "paid") {
		t.Error("a tool that was stopped is reported as done")
	}
}

func TestCapOnCallsInFlightIsAToolResult(t *testing.T) {
	t.Parallel()
	r := start(t, &rig{auth: team, exec: executor.Options{MaxInFlight: 1}})
	answer := async(func() string { return r.call("bot-token", "pay") })
	id := r.pending("bot")
	contains(t, r.call("twin-token", "look"), "run-limit-exceeded", `"isError":true`)
	equal(t, "a denial", r.send("POST /approvals/api/requests/"+id+"/deny", "finance-token", "{}").status, 200)
	contains(t, answer(), "approval-denied")
	contains(t, r.call("twin-token", "look"), "seen")
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	r := start(t, &rig{auth: team})
	r.call("bot-token", "look")
	r.call("bot-token", "made-up")
	r.callWith("bot-token", `{"name":"look","arguments":{"made-up":1}}`, "X-Run-Id", "made-up")
	_, answer := r.running()
	answer()
	async(func() string { return r.call("twin-token", "pay") })
	r.pending("twin")

	scrape := r.send("GET /metrics", "", "").body
	contains(t, scrape,
		`mcp_tools_calls_total{outcome="ok",tool="look"} 1`,
		`mcp_tools_calls_total{outcome="tool-args-invalid",tool="look"} 1`,
		`mcp_tools_calls_total{outcome="ok",tool="pay"} 1`,
		`mcp_tools_call_duration_seconds_count{tool="look"} 2`,
		`mcp_tools_time_to_decision_seconds_count{decision="approved"} 1`,
		`mcp_tools_open_requests{state="pending"} 1`,
		`mcp_tools_log_entries_lost_total 0`)
	if strings.Contains(scrape, "made-up") || strings.Contains(scrape, "twin") {
		t.Error("a label has a client's text or name")
	}
}

func TestPostgreSQLStoppedMidRun(t *testing.T) {
	t.Parallel()
	pg := pgtest.Start(t)
	st, err := sqlstore.Open(t.Context(), pg.URL)
	must(t, err)
	t.Cleanup(func() { _ = st.Close() })
	r := start(t, &rig{auth: team, exec: executor.Options{Store: st, AnswerWithin: time.Second}})
	contains(t, r.call("bot-token", "pay"), "approval-pending")
	open, err := st.List(t.Context(), store.Filter{})
	must(t, err)
	_, err = st.Review(t.Context(), open[0].ID, approval.Decision{Approved: true})
	must(t, err)

	pg.Stop()
	for _, token := range []string{"bot-token", "twin-token"} { // One has an approval, and one would ask.
		contains(t, r.call(token, "pay"), "internal-error", "the store is unavailable")
	}
	equal(t, "payments", r.payments.Load(), 0)
	contains(t, r.call("bot-token", "look"), "seen")
	equal(t, "the review API", r.send("GET /approvals/api/requests", "finance-token", "").status, 503)
	equal(t, "/readyz", r.send("GET /readyz", "", "").status, 503)
	equal(t, "/healthz", r.send("GET /healthz", "", "").status, 200)
	contains(t, r.send("GET /metrics", "", "").body, "mcp_tools_store_up 0")

	pg.Restart()
	r.awaitReadiness(200)
	eventually(t, "the approved call's result", func() bool {
		return strings.Contains(r.call("bot-token", "pay"), "paid")
	})
	equal(t, "payments", r.payments.Load(), 1)
}
