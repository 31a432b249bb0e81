package httpserver

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/logging"
	"github.com/telo-operator/telo-operator/kernel/tracing"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// completion has the keys of the commonest record, in the order that sinks write them in.
var completion = value.MapOf("http.request.method", nil, "http.response.status_code", nil, "http.route", nil,
	"http.server.request.duration", nil, "httpserver.request_id", nil)

// accessLog writes the server's records. It builds none that its level would drop.
type accessLog struct {
	handler *logging.Handler
	clock   kernel.Clock
	// floors has the longest prefix first.
	floors   []floor
	requests atomic.Uint64
}

// floor is the lowest level of the access records that are kept under a prefix.
type floor struct {
	prefix string
	level  slog.Level
}

func newAccessLog(r *kernel.Resource) *accessLog {
	return &accessLog{handler: r.Log(), clock: r.Host().Clock}
}

func (l *accessLog) setFloor(prefix string, level slog.Level) {
	l.floors = append(l.floors, floor{prefix, level})
	slices.SortStableFunc(l.floors, func(a, b floor) int { return len(b.prefix) - len(a.prefix) })
}

func (l *accessLog) keeps(ctx context.Context, x *exchange, level slog.Level) bool {
	for _, floor := range l.floors {
		if rest, under := strings.CutPrefix(x.path, floor.prefix); under && (rest == "" || rest[0] == '/') {
			return level >= floor.level && l.handler.Enabled(ctx, level)
		}
	}
	return l.handler.Enabled(ctx, level)
}

func (l *accessLog) received(ctx context.Context, x *exchange) {
	if l.keeps(ctx, x, slog.LevelDebug) {
		l.event(ctx, slog.LevelDebug, "http.server.request.started", "Request received", l.about(x).With("url.path", x.path))
	}
}

func (l *accessLog) completed(x *exchange) {
	ctx, level := logging.Batched(tracing.With(x.request.Context(), x.span)), slog.LevelInfo
	if x.status >= http.StatusInternalServerError {
		level = slog.LevelError
	}
	if !l.keeps(ctx, x, level) {
		return
	}
	var route string
	if x.route != nil {
		route = x.route.pattern
	}
	attributes := completion.Fill(x.request.Method, int64(x.status), route, float64(x.elapsed.Microseconds())/1e6, l.idOf(x))
	if x.route == nil {
		attributes = attributes.Without("http.route")
	}
	l.emit(ctx, logging.Record{Time: x.ended, Level: level, Event: "http.server.request", Message: "Request completed", Attributes: attributes})
}

// about returns the attributes that name a request. They have the route and not the path, which clients choose.
func (l *accessLog) about(x *exchange) *value.Map {
	attributes := value.MapOf("http.request.method", x.request.Method, "httpserver.request_id", l.idOf(x))
	if x.route != nil {
		attributes.Set("http.route", x.route.pattern)
	}
	return attributes
}

func (l *accessLog) idOf(x *exchange) string {
	if x.id == 0 {
		x.id = l.requests.Add(1)
	}
	return string(strconv.AppendUint(append(make([]byte, 0, 32), "req-"...), x.id, 36))
}

func (l *accessLog) event(ctx context.Context, level slog.Level, event, message string, attributes *value.Map) {
	if l.handler.Enabled(ctx, level) {
		l.emit(ctx, logging.Record{Time: l.clock.Now(), Level: level, Event: event, Message: message, Attributes: attributes})
	}
}

func (l *accessLog) emit(ctx context.Context, record logging.Record) {
	// A log that cannot be written must not fail a request.
	_ = l.handler.Emit(ctx, record)
}
