package telemetry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/app/backend"
	"github.com/mcptools/mcp-tools/registry"
	"github.com/mcptools/mcp-tools/server"
	"github.com/mcptools/mcp-tools/store"
)

var quiet = slog.New(slog.DiscardHandler)

func newExecutor(t *testing.T) *executor.Executor {
	type input struct {
		Mode string `json:"mode"`
	}
	reg := registry.New()
	failures := map[string]error{"refuse": registry.Errorf("private refusal"), "fail": errors.New("private cause")}
	spec := registry.Spec{Name: "act", Description: "Act."}
	err := registry.AddFunc(reg, spec, func(_ context.Context, in input) (string, error) {
		return "private result", failures[in.Mode]
	})
	if err != nil {
		t.Fatal(err)
	}
	exec, err := executor.New(reg, executor.Options{Logger: quiet})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = exec.Close(context.Background()) })
	return exec
}

// spanOf sends one request over HTTP, and returns its span.
func spanOf(t *testing.T, request, traceparent string) sdktrace.ReadOnlySpan {
	t.Helper()
	recorder := tracetest.NewSpanRecorder()
	tracer := spans(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)).Tracer("test"))
	r := httptest.NewRequest(http.MethodPost, "/mcp", strings.NewReader(`{"jsonrpc":"2.0",`+request+`}`))
	r.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {"2025-11-25"}, "Traceparent": {traceparent},
	}
	srv := server.New(newExecutor(t), server.Options{Trace: tracer, Logger: quiet})
	srv.Handler(server.HTTPOptions{}).ServeHTTP(httptest.NewRecorder(), r)
	if len(recorder.Ended()) != 1 {
		t.Fatalf("%s made %d spans", request, len(recorder.Ended()))
	}
	return recorder.Ended()[0]
}

func TestSpans(t *testing.T) {
	call := func(tool, mode string) string {
		return fmt.Sprintf(`"method":"tools/call","params":{"name":%q,"arguments":{"mode":%q}}`, tool, mode)
	}
	for _, tc := range []struct{ request, name, errorType, outcome string }{
		{`"method":"tools/list"`, "tools/list", "", ""},
		{`"method":"ping"`, "ping", "", ""},
		{call("act", "private argument"), "tools/call act", "", "ok"},
		{call("act", "refuse"), "tools/call act", "tool_error", "tool-error"},
		{call("act", "fail"), "tools/call act", "-32603", "tool-failed"},
		{call("private-name", ""), "tools/call", "-32602", ""},
	} {
		span, attrs := spanOf(t, `"id":1,`+tc.request, ""), map[string]string{}
		for _, attr := range span.Attributes() {
			attrs[string(attr.Key)] = attr.Value.AsString()
		}
		method, tool, _ := strings.Cut(tc.name, " ")
		for key, want := range map[string]string{
			"mcp.method.name": method, "gen_ai.tool.name": tool, "mcp.protocol.version": "2025-11-25",
			"network.transport": "tcp", "error.type": tc.errorType, "mcp_tools.outcome": tc.outcome,
		} {
			if attrs[key] != want {
				t.Errorf("%s: %s is %q, want %q", tc.request, key, attrs[key], want)
			}
		}
		failed := span.Status().Code == codes.Error
		if span.Name() != tc.name || span.SpanKind() != trace.SpanKindServer || failed != (tc.errorType != "") {
			t.Errorf("%s: got the %s span %q with %v", tc.request, span.SpanKind(), span.Name(), span.Status())
		}
		if all := fmt.Sprint(attrs, span.Status()); strings.Contains(all, "private") {
			t.Errorf("%s: the span has a client's or a tool's text: %s", tc.request, all)
		}
	}
}

func TestSpansNameTheRequestAndTheResource(t *testing.T) {
	read := func(uri string) string { return fmt.Sprintf(`"method":"resources/read","params":{"uri":%q}`, uri) }
	for request, want := range map[string][2]string{
		`"id":7,"method":"ping"`:                       {"7", ""},
		`"id":9007199254740993,"method":"ping"`:        {"9007199254740993", ""},
		`"id":"first",` + read(server.StrictExportURI): {"first", server.StrictExportURI},
	} {
		attrs := attribute.NewSet(spanOf(t, request, "").Attributes()...)
		id, _ := attrs.Value("jsonrpc.request.id")
		uri, hasURI := attrs.Value("mcp.resource.uri")
		if [2]string{id.AsString(), uri.AsString()} != want || hasURI != (want[1] != "") {
			t.Errorf("%s: got %v", request, attrs.ToSlice())
		}
	}
}

func TestTraceIsContinued(t *testing.T) {
	const a, b, none = "aaaaaaaaaaaaaaaa", "bbbbbbbbbbbbbbbb", "0000000000000000"
	from := func(id string) string { return "00-" + id + id + "-" + id + "-01" }
	for _, tc := range []struct {
		header string
		meta   any
		parent string
		links  int
	}{
		{from(a), "", a, 0},
		{"", from(b), b, 0},
		{from(a), from(b), b, 1},
		{from(a), from(a), a, 0},
		{from(a), 7, a, 0},
		{"garbled", "garbled", none, 0},
	} {
		const call = `"id":1,"method":"tools/call","params":{"name":"act","_meta":{"traceparent":%#v}}`
		span := spanOf(t, fmt.Sprintf(call, tc.meta), tc.header)
		if got := span.Parent().SpanID().String(); got != tc.parent || len(span.Links()) != tc.links {
			t.Errorf("%+v: got the parent %s and %d links", tc, got, len(span.Links()))
		}
	}
}

func TestTracingIsOnOnlyWhenAskedFor(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://collector.test "
	for _, tc := range []struct {
		env     string
		on      bool
		warning string
	}{
		{"", false, ""},
		{"OTEL_SERVICE_NAME=billing", false, ""},
		{endpoint, true, ""},
		{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://collector.test/v1/traces", true, ""},
		{"OTEL_TRACES_EXPORTER=otlp", true, ""},
		{endpoint + "OTEL_SDK_DISABLED=TRUE", false, ""},
		{endpoint + "OTEL_TRACES_EXPORTER=none", false, ""},
		{endpoint + "OTEL_TRACES_EXPORTER=zipkin", false, "otlp or none"},
		{endpoint + "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", false, "http/protobuf"},
	} {
		t.Run(tc.env, func(t *testing.T) {
			for _, name := range []string{
				"SDK_DISABLED", "TRACES_EXPORTER", "EXPORTER_OTLP_ENDPOINT", "EXPORTER_OTLP_TRACES_ENDPOINT",
				"EXPORTER_OTLP_PROTOCOL",
			} {
				t.Setenv("OTEL_"+name, "")
			}
			for setting := range strings.FieldsSeq(tc.env) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			var log bytes.Buffer
			tracer, stop := StartTracing(t.Context(), "test", slog.New(slog.NewTextHandler(&log, nil)))
			ctx, _ := tracer(t.Context(), server.SpanStart{})
			on := trace.SpanFromContext(ctx).IsRecording()
			stop() // No span has ended, so nothing is sent.
			if on != tc.on || !strings.Contains(log.String(), tc.warning) ||
				(log.Len() == 0) != (tc.warning == "") {
				t.Errorf("on=%t, and the log has %q", on, &log)
			}
		})
	}
}

func TestDecisionCountsOnceForAllWhoJoined(t *testing.T) {
	m := NewMetrics()
	for _, id := range []string{"first", "second", "first"} {
		m.Observe(store.Entry{CallID: id, Tool: "act", Outcome: store.OK, Decision: store.Approved,
			DecidedAfterMS: 1500})
	}
	w := httptest.NewRecorder()
	handler := m.Handler(newExecutor(t), store.Memory(), "", quiet)
	handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	want := `mcp_tools_time_to_decision_seconds_sum{decision="approved"} 3` + "\n"
	if !strings.Contains(w.Body.String(), want) {
		t.Errorf("want %q in:\n%s", want, w.Body)
	}
}

func TestACallersTraceIsPassedOnWithoutAnExporter(t *testing.T) {
	const parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	for _, tc := range []struct {
		start server.SpanStart
		want  string
	}{
		{server.SpanStart{Meta: map[string]any{"traceparent": parent}}, parent},
		{server.SpanStart{Header: http.Header{"Traceparent": {parent}}}, parent},
		{server.SpanStart{Meta: map[string]any{"traceparent": parent + "\r\nX: y"}}, ""},
		{server.SpanStart{}, ""},
	} {
		ctx, _ := passTraceOn(t.Context(), tc.start)
		sent := http.Header{}
		backend.SetTraceHeaders(ctx, sent)
		if got := sent.Get("Traceparent"); got != tc.want {
			t.Errorf("%+v: got %q", tc.start, got)
		}
	}
}
