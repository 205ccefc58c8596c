package backend

import (
	"context"
	"net/http"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// TraceFields returns the W3C trace context of a call: its traceparent, and its tracestate if it has one.
// It is nil for a call that is part of no trace.
func TraceFields(ctx context.Context) map[string]string {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return nil
	}
	fields := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, fields)
	return fields
}

// SetTraceHeaders puts the call's [TraceFields] on a request, unless that has a traceparent of its own.
func SetTraceHeaders(ctx context.Context, header http.Header) {
	if header.Values("Traceparent") != nil {
		return
	}
	for name, value := range TraceFields(ctx) {
		SetDefault(header, name, value)
	}
}
