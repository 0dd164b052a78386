package telemetry

import (
	"context"
	"errors"
	"log/slog"
	"net/url"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

const traceparent = "traceparent"

// ExportTraces sends traces to an OTLP/HTTP collector from now on. OpenTelemetry's own variables
// set its headers, the sampler and the resource's attributes.
func (t *Telemetry) ExportTraces(ctx context.Context, endpoint string, logger *slog.Logger) error {
	collector, err := url.Parse(endpoint)
	if err != nil || collector.Scheme != "http" && collector.Scheme != "https" || collector.Host == "" || collector.User != nil {
		return errors.New("it must be the URL of a collector, such as http://otel-collector:4318; credentials go in OTEL_EXPORTER_OTLP_HEADERS")
	}
	if collector.Path == "" || collector.Path == "/" {
		collector.Path = "/v1/traces"
	}
	// The exporter's own log may quote a malformed header, which is a secret.
	otel.SetLogger(logr.Discard())
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { logger.Warn("traces could not be sent", "error", err) }))
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(collector.String()))
	if err != nil {
		return err
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "trellis")), resource.WithFromEnv())
	if err != nil {
		return err
	}
	t.provider = sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	t.tracer = t.provider.Tracer("github.com/trellis-broker/trellis")
	return nil
}

// parentOf returns a context whose spans continue a stored traceparent.
func parentOf(stored string) context.Context {
	return propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{traceparent: stored})
}

func traceparentOf(span trace.Span) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(trace.ContextWithSpan(context.Background(), span), carrier)
	return carrier[traceparent]
}
