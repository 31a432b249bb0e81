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
)

// accessLog writes the server's records. It builds none that its level would drop, and goes to the
// handler directly, because a slog.Logger would walk the stack for each.
type accessLog struct {
	handler slog.Handler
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
	return &accessLog{handler: r.Logger().Handler(), clock: r.Host().Clock}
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
		l.about(ctx, x, slog.LevelDebug, "http.server.request.started", "Request received", slog.String("url.path", x.path))
	}
}

func (l *accessLog) completed(x *exchange) {
	ctx, level := logging.InCrowd(x.request.Context()), slog.LevelInfo
	if x.status >= http.StatusInternalServerError {
		level = slog.LevelError
	}
	if l.keeps(ctx, x, level) {
		l.about(ctx, x, level, "http.server.request", "Request completed",
			slog.Int("http.response.status_code", x.status),
			slog.Float64("http.server.request.duration", float64(x.elapsed.Microseconds())/1e6))
	}
}

// about writes a record that names a request. It has the route and not the path, which clients choose.
func (l *accessLog) about(ctx context.Context, x *exchange, level slog.Level, event, message string, details ...slog.Attr) {
	if x.id == 0 {
		x.id = l.requests.Add(1)
	}
	attrs := append(make([]slog.Attr, 0, 6), slog.String("http.request.method", x.request.Method))
	if x.route != nil {
		attrs = append(attrs, slog.String("http.route", x.route.pattern))
	}
	attrs = append(append(attrs, details...), slog.String("httpserver.request_id", "req-"+strconv.FormatUint(x.id, 36)))
	// Sinks write the keys in order, which costs them least if they come that way.
	slices.SortFunc(attrs, func(a, b slog.Attr) int { return strings.Compare(a.Key, b.Key) })
	l.event(ctx, level, event, message, attrs...)
}

func (l *accessLog) event(ctx context.Context, level slog.Level, event, message string, attrs ...slog.Attr) {
	if !l.handler.Enabled(ctx, level) {
		return
	}
	record := slog.NewRecord(l.clock.Now(), level, message, 0)
	record.AddAttrs(attrs...)
	if event != "" {
		record.AddAttrs(slog.String(logging.EventKey, event))
	}
	// A log that cannot be written must not fail a request.
	_ = l.handler.Handle(ctx, record)
}
