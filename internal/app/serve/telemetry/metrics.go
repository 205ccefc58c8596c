// Package telemetry reports on a server: metrics for Prometheus, and spans for
// OpenTelemetry. Neither ever holds an argument or a result.
package telemetry

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/store"
)

// countTimeout lets a scrape succeed while the store hangs.
const countTimeout = 2 * time.Second

// Metrics count an executor's answers. Every label comes from the manifest or
// from a fixed list, so no client can add a series.
type Metrics struct {
	calls                *prometheus.CounterVec
	durations, decisions *prometheus.HistogramVec

	mu sync.Mutex
	// decided is a ring of the latest calls whose decision was counted: every
	// caller that has joined one reports it.
	decided [256]string
	next    int
}

// NewMetrics returns metrics that are all zero.
func NewMetrics() *Metrics {
	return &Metrics{
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "mcp_tools_calls_total", Help: "Answers to tool calls, the call-again ones included.",
		}, []string{"tool", "outcome"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "mcp_tools_call_duration_seconds", Help: "Time from a call's arrival to its answer.",
			Buckets: []float64{.001, .005, .025, .1, .25, 1, 2.5, 5, 10, 60},
		}, []string{"tool"}),
		decisions: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "mcp_tools_time_to_decision_seconds",
			Help:    "Time from a request to its decision, counted when the agent is told.",
			Buckets: []float64{.1, 1, 8, 30, 60, 300, 900, 3600, 4 * 3600, 24 * 3600},
		}, []string{"decision"}),
	}
}

// Observe is for [executor.Options.Observe].
func (m *Metrics) Observe(e store.Entry) {
	m.calls.WithLabelValues(e.Tool, e.Outcome).Inc()
	m.durations.WithLabelValues(e.Tool).Observe(e.DurationMS / 1000)
	if (e.Decision == store.Approved || e.Decision == store.Denied) && m.firstReport(e.CallID) {
		m.decisions.WithLabelValues(string(e.Decision)).Observe(e.DecidedAfterMS / 1000)
	}
}

func (m *Metrics) firstReport(callID string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if slices.Contains(m.decided[:], callID) {
		return false
	}
	m.decided[m.next] = callID
	m.next = (m.next + 1) % len(m.decided)
	return true
}

// Handler serves the metrics, with those of exec and of the requests that the
// manifest called name has in st.
func (m *Metrics) Handler(exec *executor.Executor, st *store.Store, name string, logger *slog.Logger) http.Handler {
	lost := prometheus.NewCounterFunc(prometheus.CounterOpts{
		Name: "mcp_tools_log_entries_lost_total",
		Help: "Calls missing from the call log because the store could not take them.",
	}, func() float64 { return float64(exec.LostLogEntries()) })
	all := prometheus.NewRegistry()
	all.MustRegister(m.calls, m.durations, m.decisions, lost, &requestGauges{store: st, name: name, logger: logger},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(all, promhttp.HandlerOpts{})
}

// requestGauges ask the store at each scrape, so every replica gives the same figures.
type requestGauges struct {
	store  *store.Store
	name   string
	logger *slog.Logger
}

var (
	openRequests = prometheus.NewDesc("mcp_tools_open_requests",
		"Approval requests in each open state, over all replicas.", []string{"state"}, nil)
	storeUp = prometheus.NewDesc("mcp_tools_store_up", "Whether the store can be read and written.", nil, nil)
)

func (g *requestGauges) Describe(out chan<- *prometheus.Desc) {
	out <- openRequests
	out <- storeUp
}

func (g *requestGauges) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), countTimeout)
	defer cancel()
	counts, err := g.store.Count(ctx, g.name)
	if err == nil {
		err = g.store.Ping(ctx)
	}
	up := 1.0
	if err != nil {
		g.logger.Warn("the store cannot be read or written", "error", err)
		up = 0
	}
	out <- prometheus.MustNewConstMetric(storeUp, prometheus.GaugeValue, up)
	for state, n := range counts {
		out <- prometheus.MustNewConstMetric(openRequests, prometheus.GaugeValue, float64(n), string(state))
	}
}
