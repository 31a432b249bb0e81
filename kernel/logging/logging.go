package logging

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/telo-operator/telo-operator/kernel/tracing"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The levels that Telo has beside those of log/slog.
const (
	LevelTrace = slog.LevelDebug - 4
	LevelFatal = slog.LevelError + 4
)

// EventKey is the attribute that names a record's class of event, such as http.server.request.
const EventKey = "event_name"

var levelNames = []string{"TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"}

// Level is a level in a configuration, written as its name.
type Level slog.Level

// DecodeValue reads a level's name.
func (l *Level) DecodeValue(v any) error {
	name, _ := v.(string)
	position := slices.Index(levelNames, strings.ToUpper(name))
	if position < 0 {
		return fmt.Errorf("a level is one of %s", strings.ToLower(strings.Join(levelNames, ", ")))
	}
	*l = Level(LevelTrace + slog.Level(4*position))
	return nil
}

func levelName(level slog.Level) string {
	return levelNames[min(max(int(level-LevelTrace)/4, 0), len(levelNames)-1)]
}

// Origin is the resource that a record comes from.
type Origin struct {
	Kind, Name string
	// Module is the name of the module that declares the resource, and Scope the imports that lead there.
	Module, Scope string
}

// Record is one line of the log. A sink gets it with its secrets removed.
type Record struct {
	Origin
	Time       time.Time
	Level      slog.Level
	Message    string
	Event      string
	Attributes *value.Map
	// Span is valid if the record was written in one.
	Span trace.SpanContext
}

// severityOfInfo is OpenTelemetry's number for INFO. Its scale has the same steps as that of log/slog.
const severityOfInfo = 9

// Severity returns the record's level as OpenTelemetry numbers it.
func (r *Record) Severity() int { return int(r.Level) + severityOfInfo }

// LevelName returns the record's level as a word, such as WARN.
func (r *Record) LevelName() string { return levelName(r.Level) }

// Sink is a destination of records. It is called in parallel.
type Sink interface {
	// Wants reports whether the sink takes records of a level. threshold is the level that the module's
	// policy asks for, which a sink with a level of its own may ignore.
	Wants(ctx context.Context, level, threshold slog.Level) bool
	Write(ctx context.Context, record Record) error
}

// Secrets removes an application's secrets.
type Secrets interface {
	Text(text string) string
	Value(v any) any
}

// Router holds the sinks of one application.
type Router struct {
	secrets  Secrets
	tracer   *tracing.Tracer
	fallback []Sink

	mu       sync.Mutex
	attached atomic.Pointer[[]Sink]
}

// NewRouter returns a router that writes to fallback whenever no sink is attached.
func NewRouter(fallback Sink, secrets Secrets, tracer *tracing.Tracer) *Router {
	r := &Router{secrets: secrets, tracer: tracer, fallback: []Sink{fallback}}
	r.attached.Store(new([]Sink))
	return r
}

// Fallback returns a router that writes to this one's fallback, whatever is attached here.
func (r *Router) Fallback() *Router { return NewRouter(r.fallback[0], r.secrets, r.tracer) }

// Attach adds a sink, and returns what removes it.
func (r *Router) Attach(sink Sink) (detach func()) {
	r.edit(func(sinks []Sink) []Sink { return append(sinks, sink) })
	return func() {
		r.edit(func(sinks []Sink) []Sink {
			return slices.DeleteFunc(sinks, func(other Sink) bool { return other == sink })
		})
	}
}

func (r *Router) edit(change func([]Sink) []Sink) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.attached.Store(new(change(slices.Clone(*r.attached.Load()))))
}

func (r *Router) sinks() []Sink {
	if attached := *r.attached.Load(); len(attached) > 0 {
		return attached
	}
	return r.fallback
}

// Handler returns the log of a resource.
func (r *Router) Handler(origin Origin, policy *Policy) *Handler {
	return &Handler{router: r, origin: origin, policy: policy, bound: policy.Attributes}
}
