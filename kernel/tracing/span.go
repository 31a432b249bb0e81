package tracing

import (
	"context"
	"net/http"
	"strings"
	"time"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Outcome is how a span ended.
type Outcome string

// The outcomes. Work is rejected by an error that a manifest is meant to handle, and failed by any other.
const (
	OK        Outcome = "ok"
	Rejected  Outcome = "rejected"
	Failed    Outcome = "failed"
	Cancelled Outcome = "cancelled"
)

// The attributes that the kernel sets.
const (
	ResourceKindKey = "telo.resource.kind"
	ResourceNameKey = "telo.resource.name"
	ErrorTypeKey    = "error.type"
	OutcomeKey      = "telo.span.outcome"
	reasonKey       = "telo.cancellation.reason"
)

// maxAttributeBytes keeps a marked field from filling a sink's buffer.
const maxAttributeBytes = 1024

// Span is one piece of work. The goroutine that opened it changes it, until it is finished; sinks only read it.
// It never holds inputs, results or the message of an error.
type Span struct {
	Name string
	Kind trace.SpanKind
	// Parent is zero at the root of a trace.
	Parent     trace.SpanID
	Start, End time.Time
	Outcome    Outcome
	Attributes *value.Map

	ids    trace.SpanContext
	tracer *Tracer
}

// IDs returns the ids of the span and its trace. For a nil span they are not valid.
func (s *Span) IDs() trace.SpanContext {
	if s == nil {
		return trace.SpanContext{}
	}
	return s.ids
}

// Set adds an attribute.
func (s *Span) Set(key string, v any) {
	if s != nil {
		s.Attributes.Set(key, v)
	}
}

// Inject writes the headers by which another service continues the trace.
func (s *Span) Inject(header http.Header) {
	propagation.TraceContext{}.Inject(trace.ContextWithSpanContext(context.Background(), s.IDs()), propagation.HeaderCarrier(header))
}

// Finish ends the span with the outcome that an error, or nil, stands for.
func (s *Span) Finish(ctx context.Context, err error) {
	if s == nil {
		return
	}
	if err == nil {
		s.Settle(OK, "")
		return
	}
	switch failure := fault.From(err); {
	case failure.Code == fault.Cancelled:
		if cause := context.Cause(ctx); cause != nil {
			s.Set(reasonKey, cause.Error())
		}
		s.Settle(Cancelled, "")
	case failure.Thrown:
		s.Settle(Rejected, failure.Code)
	default:
		s.Settle(Failed, failure.Code)
	}
}

// Settle ends the span with an outcome, and the code of the error that decided it, if there is one.
func (s *Span) Settle(outcome Outcome, code string) {
	if s == nil {
		return
	}
	if code != "" {
		s.Set(ErrorTypeKey, code)
	}
	s.Outcome, s.End = outcome, s.tracer.Now()
	s.Attributes, _ = s.tracer.Redact(s.Attributes).(*value.Map)
	for key, v := range s.Attributes.All() {
		if text, isText := v.(string); isText && len(text) > maxAttributeBytes {
			s.Attributes.Set(key, strings.ToValidUTF8(text[:maxAttributeBytes], "")+"…")
		}
	}
	for _, sink := range s.tracer.attached() {
		sink.Write(s)
	}
}
