package telemetry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcptools/mcp-tools/executor"
	"github.com/mcptools/mcp-tools/internal/calls"
	"github.com/mcptools/mcp-tools/internal/redact"
	"github.com/mcptools/mcp-tools/server"
	"github.com/mcptools/mcp-tools/store"
)

// flushTimeout keeps a collector that is down from holding up an exit.
const flushTimeout = 2 * time.Second

// StartTracing returns a tracer that exports as the OTEL_* variables say. If they ask for
// nothing, it only passes a caller's trace on to the tools. stop sends the spans that are left.
// Trouble with tracing is logged, and never keeps tools from being served.
func StartTracing(ctx context.Context, version string, logger *slog.Logger) (tracer server.Tracer, stop func()) {
	provider, err := newProvider(ctx, version, logger)
	if err != nil {
		logger.Warn("tracing is off", "error", err)
	}
	if provider == nil {
		return passTraceOn, func() {}
	}
	return spans(provider.Tracer("github.com/mcptools/mcp-tools/server")), func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			logger.Warn("cannot export the last spans", "error", err)
		}
	}
}

func newProvider(ctx context.Context, version string, logger *slog.Logger) (*sdktrace.TracerProvider, error) {
	if on, err := wanted(); !on {
		return nil, err
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { logger.Warn("tracing failed", "error", err) }))
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(semconv.ServiceName("mcp-tools"), semconv.ServiceVersion(version)),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	return sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service)), nil
}

// wanted reads the variables that the Go SDK leaves to its user.
func wanted() (bool, error) {
	exporter := strings.ToLower(os.Getenv("OTEL_TRACES_EXPORTER"))
	otlp := func(setting string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+setting), os.Getenv("OTEL_EXPORTER_OTLP_"+setting))
	}
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), exporter == "none",
		exporter == "" && otlp("ENDPOINT") == "":
		return false, nil
	case exporter != "" && exporter != "otlp":
		return false, fmt.Errorf("OTEL_TRACES_EXPORTER is otlp or none, not %q", exporter)
	case otlp("PROTOCOL") == "grpc":
		return false, errors.New("spans are sent over HTTP; " +
			"set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, and use the collector's port 4318")
	}
	return true, nil
}

// passTraceOn records no span, so a backend's spans become children of the caller's own.
func passTraceOn(ctx context.Context, start server.SpanStart) (context.Context, func(server.SpanEnd)) {
	if start.Meta["traceparent"] != nil || start.Header["Traceparent"] != nil {
		ctx, _ = continueTrace(ctx, start)
	}
	return ctx, func(server.SpanEnd) {}
}

// spans follows the semantic conventions for MCP servers.
func spans(tracer trace.Tracer) server.Tracer {
	return func(ctx context.Context, start server.SpanStart) (context.Context, func(server.SpanEnd)) {
		ctx, links := continueTrace(ctx, start)
		ctx, span := tracer.Start(ctx, start.Method, trace.WithSpanKind(trace.SpanKindServer),
			trace.WithLinks(links...), trace.WithAttributes(requestAttributes(start)...))
		return ctx, func(end server.SpanEnd) {
			defer span.End()
			if end.Tool != "" {
				span.SetName(start.Method + " " + end.Tool)
				span.SetAttributes(semconv.GenAIOperationNameExecuteTool,
					semconv.GenAIToolName(end.Tool), semconv.GenAIToolCallID(end.CallID),
					attribute.String("mcp_tools.caller", cmp.Or(end.Caller, "local")),
					attribute.String("mcp_tools.outcome", cmp.Or(string(end.Kind), store.OK)))
			}
			recordFailure(span, end)
		}
	}
}

// continueTrace takes the parent from _meta, or else from the HTTP header. Where
// both have one, the header's describes only the transport, and becomes a link.
func continueTrace(ctx context.Context, start server.SpanStart) (context.Context, []trace.Link) {
	var w3c propagation.TraceContext
	meta := propagation.MapCarrier{}
	for _, field := range w3c.Fields() {
		meta[field], _ = start.Meta[field].(string)
	}
	ctx = w3c.Extract(ctx, propagation.HeaderCarrier(start.Header))
	transport := trace.SpanContextFromContext(ctx)
	ctx = w3c.Extract(ctx, meta)
	if !transport.IsValid() || transport.Equal(trace.SpanContextFromContext(ctx)) {
		return ctx, nil
	}
	return ctx, []trace.Link{{SpanContext: transport}}
}

func requestAttributes(start server.SpanStart) []attribute.KeyValue {
	attrs := []attribute.KeyValue{semconv.McpMethodNameKey.String(start.Method)}
	if start.ProtocolVersion != "" {
		attrs = append(attrs, semconv.McpProtocolVersion(fmt.Sprintf("%.20s", start.ProtocolVersion)))
	}
	if start.RequestID != "" {
		attrs = append(attrs, semconv.JSONRPCRequestID(redact.HeadForLog(start.RequestID, 200)))
	}
	if start.ResourceURI != "" {
		attrs = append(attrs, semconv.McpResourceURI(redact.HeadForLog(start.ResourceURI, 200)))
	}
	if start.Header == nil {
		return append(attrs, semconv.NetworkTransportPipe)
	}
	return append(attrs, semconv.NetworkTransportTCP, semconv.NetworkProtocolName("http"))
}

// recordFailure leaves out the call-again answers, in which nothing has failed.
func recordFailure(span trace.Span, end server.SpanEnd) {
	switch {
	case end.Code != 0:
		code := strconv.FormatInt(end.Code, 10)
		span.SetAttributes(semconv.ErrorTypeKey.String(code), semconv.RPCResponseStatusCode(code))
	case end.Kind == executor.Cancelled:
		span.SetAttributes(semconv.ErrorTypeKey.String(calls.Cancelled))
	case end.Kind != "" && !end.Kind.CallAgain():
		span.SetAttributes(semconv.ErrorTypeKey.String("tool_error"))
	default:
		return
	}
	span.SetStatus(codes.Error, string(end.Kind))
}
