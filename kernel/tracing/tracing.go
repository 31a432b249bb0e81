package tracing

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Sink is a destination of finished spans. It is called in parallel, on the way of a request, so it must not wait.
type Sink interface {
	Write(span *Span)
}

// Tracer holds the sinks of one application.
type Tracer struct {
	// Now tells the time, and Redact removes the application's secrets from a value.
	Now    func() time.Time
	Redact func(any) any

	mu    sync.Mutex
	sinks atomic.Pointer[[]Sink]
}

// On reports whether a sink is attached.
func (t *Tracer) On() bool { return t.sinks.Load() != nil }

// Attach adds a sink, and returns what removes it.
func (t *Tracer) Attach(sink Sink) (detach func()) {
	t.edit(func(sinks []Sink) []Sink { return append(sinks, sink) })
	return func() {
		t.edit(func(sinks []Sink) []Sink {
			return slices.DeleteFunc(sinks, func(other Sink) bool { return other == sink })
		})
	}
}

func (t *Tracer) edit(change func([]Sink) []Sink) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if sinks := change(slices.Clone(t.attached())); len(sinks) > 0 {
		t.sinks.Store(&sinks)
	} else {
		t.sinks.Store(nil)
	}
}

func (t *Tracer) attached() []Sink {
	if sinks := t.sinks.Load(); sinks != nil {
		return *sinks
	}
	return nil
}

// Start opens a span under the one in ctx, or else in a new trace.
func (t *Tracer) Start(ctx context.Context, name string) (context.Context, *Span) {
	if !t.On() {
		return ctx, nil
	}
	return t.start(ctx, name, trace.SpanKindInternal, From(ctx).IDs())
}

// Serve opens the span of a request. It continues the client's trace, if the header names one.
func (t *Tracer) Serve(ctx context.Context, name string, header http.Header) (context.Context, *Span) {
	if !t.On() {
		return ctx, nil
	}
	client := propagation.TraceContext{}.Extract(context.Background(), propagation.HeaderCarrier(header))
	return t.start(ctx, name, trace.SpanKindServer, trace.SpanContextFromContext(client))
}

// Call opens a span for a call to another service. Outside any span it opens none, which also keeps the
// export of spans from making more.
func Call(ctx context.Context, name string) *Span {
	parent := From(ctx)
	if parent == nil {
		return nil
	}
	return parent.tracer.open(name, trace.SpanKindClient, parent.ids)
}

func (t *Tracer) start(ctx context.Context, name string, kind trace.SpanKind, parent trace.SpanContext) (context.Context, *Span) {
	span := t.open(name, kind, parent)
	return With(ctx, span), span
}

func (t *Tracer) open(name string, kind trace.SpanKind, parent trace.SpanContext) *Span {
	ids := trace.SpanContextConfig{TraceID: parent.TraceID(), TraceState: parent.TraceState(), TraceFlags: trace.FlagsSampled}
	if !parent.IsValid() {
		draw(ids.TraceID[:8])
		draw(ids.TraceID[8:])
	}
	draw(ids.SpanID[:])
	return &Span{
		Name: name, Kind: kind, Parent: parent.SpanID(), Start: t.Now(), Attributes: value.NewMap(4),
		ids: trace.NewSpanContext(ids), tracer: t,
	}
}

// draw fills eight bytes of an id, which may not be all zeros.
func draw(id []byte) {
	binary.BigEndian.PutUint64(id, max(rand.Uint64(), 1)) //nolint:gosec // An id is no secret.
}

type spanKey struct{}

// From returns the span in ctx, or nil.
func From(ctx context.Context) *Span {
	span, _ := ctx.Value(spanKey{}).(*Span)
	return span
}

// With returns a context whose work belongs to a span, which may be nil.
func With(ctx context.Context, span *Span) context.Context {
	if span == nil {
		return ctx
	}
	return context.WithValue(ctx, spanKey{}, span)
}
