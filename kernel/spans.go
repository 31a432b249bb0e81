package kernel

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/telo-operator/telo-operator/kernel/logging"
	"github.com/telo-operator/telo-operator/kernel/tracing"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Tracer returns the application's tracer. The kernel opens a span for each invoke and run, so a controller
// needs it only for other work, such as an inbound request.
func (r *Resource) Tracer() *tracing.Tracer { return &r.app.tracer }

// startSpan opens the span of a dispatch, if tracing is on.
func (r *Resource) startSpan(ctx context.Context, verb string) (context.Context, *tracing.Span) {
	if !r.app.tracer.On() {
		return ctx, nil
	}
	name := cmp.Or(r.node.decl.EventName, r.Name())
	ctx, span := r.app.tracer.Start(ctx, verb+" "+name)
	span.Set(tracing.ResourceKindKey, r.node.decl.Kind.QualifiedName())
	span.Set(tracing.ResourceNameKey, name)
	return ctx, span
}

func (r *Resource) invokeTraced(ctx context.Context, inputs *value.Map) (any, error) {
	ctx, span := r.startSpan(ctx, "invoke")
	span.SetMarked(r.app.marksOf(r.input), inputs)
	result, err := r.callInvoke(ctx, inputs)
	if err != nil {
		err = r.leave(ctx, err)
		span.Finish(ctx, err)
		return nil, err
	}
	span.SetMarked(r.app.marksOf(r.output), result)
	span.Finish(ctx, nil)
	return result, nil
}

// marksOf reads a contract's marks when it is first traced. The analysis has reported the unusable ones.
func (a *App) marksOf(c *contract) []tracing.Mark {
	if c == nil {
		return nil
	}
	if known := c.marks.Load(); known != nil {
		return *known
	}
	marks, _ := tracing.ReadMarks(c.Document, a.program.Resolve)
	c.marks.Store(&marks)
	return marks
}

type logTraceSinkConfig struct {
	Level logging.Level
}

// spanLog is the sink of a Telo.LogTraceSink.
type spanLog struct {
	log   *logging.Handler
	level slog.Level
}

func newLogTraceSink(ctx context.Context, r *Resource, config logTraceSinkConfig) (Instance, error) {
	return NoInit{}, r.AttachTraceSink(ctx, &spanLog{log: r.Log(), level: slog.Level(config.Level)})
}

func (l *spanLog) Write(span *tracing.Span) {
	ctx := tracing.With(context.Background(), span)
	if !l.log.Enabled(ctx, l.level) {
		return
	}
	attributes := span.Attributes.Merge(value.MapOf(
		tracing.OutcomeKey, string(span.Outcome),
		"telo.span.start_time", span.Start.UTC().Format(time.RFC3339Nano),
		"telo.span.duration_ms", float64(span.End.Sub(span.Start).Microseconds())/1000,
	))
	if span.Parent.IsValid() {
		attributes.Set("telo.span.parent_span_id", span.Parent.String())
	}
	// A log that cannot be written must not fail a call.
	_ = l.log.Emit(ctx, logging.Record{Time: span.End, Level: l.level, Message: span.Name, Event: "telo.span", Attributes: attributes})
}
