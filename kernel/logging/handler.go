package logging

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/telo-operator/telo-operator/kernel/tracing"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Handler is the slog.Handler of one resource.
type Handler struct {
	router *Router
	origin Origin
	policy *Policy
	bound  *value.Map
	// prefix holds the open groups, which become part of a key as in OpenTelemetry's names.
	prefix string
}

func (h *Handler) Enabled(ctx context.Context, level slog.Level) bool {
	for _, sink := range h.router.sinks() {
		if sink.Wants(ctx, level, h.policy.Level) {
			return true
		}
	}
	return false
}

func (h *Handler) Handle(ctx context.Context, source slog.Record) error {
	record := Record{Time: source.Time, Level: source.Level, Message: source.Message, Attributes: value.NewMap(source.NumAttrs())}
	source.Attrs(func(attr slog.Attr) bool {
		if attr.Key == EventKey {
			record.Event = attr.Value.String()
		} else {
			record.Attributes.Set(h.prefix+attr.Key, toValue(attr.Value))
		}
		return true
	})
	return h.Emit(ctx, record)
}

// Emit is Handle for a caller that logs too often to go through log/slog. It sets the origin.
func (h *Handler) Emit(ctx context.Context, record Record) error {
	record.Origin, record.Message = h.origin, h.router.secrets.Text(record.Message)
	if !h.policy.sampler.admits(record) {
		return nil
	}
	if h.router.tracer.On() {
		record.Span = tracing.From(ctx).IDs()
	}
	if h.bound.Len() > 0 {
		record.Attributes = h.bound.Merge(record.Attributes)
	}
	record.Attributes, _ = h.router.secrets.Value(h.policy.redaction.apply(record.Attributes)).(*value.Map)

	var failures error
	for _, sink := range h.router.sinks() {
		if sink.Wants(ctx, record.Level, h.policy.Level) {
			failures = errors.Join(failures, sink.Write(ctx, record))
		}
	}
	return failures
}

func (h *Handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	derived := *h
	derived.bound = h.bound.Clone()
	for _, attr := range attrs {
		derived.bound.Set(h.prefix+attr.Key, toValue(attr.Value))
	}
	return &derived
}

func (h *Handler) WithGroup(name string) slog.Handler {
	derived := *h
	derived.prefix += name + "."
	return &derived
}

func toValue(v slog.Value) any {
	v = v.Resolve()
	switch v.Kind() {
	case slog.KindGroup:
		group := value.NewMap(len(v.Group()))
		for _, attr := range v.Group() {
			group.Set(attr.Key, toValue(attr.Value))
		}
		return group
	case slog.KindAny:
		switch data := v.Any().(type) {
		case *value.Map, []any, nil:
			return data
		case []string:
			return value.List(data)
		default:
			return fmt.Sprint(data)
		}
	default:
		return v.Any()
	}
}

// HandlerSink passes records on to a handler of log/slog, such as a runner's.
type HandlerSink struct{ slog.Handler }

// Wants takes what both the module and the handler want.
func (s HandlerSink) Wants(ctx context.Context, level, threshold slog.Level) bool {
	return level >= threshold && s.Enabled(ctx, level)
}

func (s HandlerSink) Write(ctx context.Context, record Record) error {
	passed := slog.NewRecord(record.Time, record.Level, record.Message, 0)
	passed.AddAttrs(slog.Group("resource", "kind", record.Kind, "name", record.path()))
	if record.Event != "" {
		passed.AddAttrs(slog.String(EventKey, record.Event))
	}
	for key, v := range record.Attributes.All() {
		passed.AddAttrs(slog.Any(key, v))
	}
	if record.Span.IsValid() {
		passed.AddAttrs(slog.String("trace_id", record.Span.TraceID().String()), slog.String("span_id", record.Span.SpanID().String()))
	}
	return s.Handle(ctx, passed)
}

func (o Origin) path() string {
	if o.Scope == "" {
		return o.Name
	}
	return o.Scope + "." + o.Name
}
