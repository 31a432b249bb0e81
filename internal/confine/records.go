package confine

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"golang.org/x/time/rate"
)

// handler takes records that the kernel has redacted.
func (o *output) handler() slog.Handler {
	return limitedHandler{Handler: slog.NewJSONHandler(records{o}, nil).WithGroup("fields"), output: o}
}

func (o *output) limiterFor(level slog.Level) *rate.Limiter {
	if level >= slog.LevelWarn {
		return o.severe
	}
	return o.ordinary
}

// limitedHandler drops a record before any work goes into formatting it.
type limitedHandler struct {
	slog.Handler
	output *output
}

// Enabled spares the caller from building a record that would be dropped, and counts it as dropped.
func (h limitedHandler) Enabled(ctx context.Context, level slog.Level) bool {
	if !h.Handler.Enabled(ctx, level) {
		return false
	}
	exhausted := h.output.limiterFor(level).Tokens() < lineCost
	if exhausted {
		h.output.dropped.Add(1)
	}
	return !exhausted
}

func (h limitedHandler) Handle(ctx context.Context, record slog.Record) error {
	if !h.output.admit(h.output.limiterFor(record.Level), 0) {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}

func (h limitedHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return limitedHandler{Handler: h.Handler.WithAttrs(attrs), output: h.output}
}

func (h limitedHandler) WithGroup(name string) slog.Handler {
	return limitedHandler{Handler: h.Handler.WithGroup(name), output: h.output}
}

// records gets one JSON object in each write. Its attributes go under one key, so that none can
// stand in for the application's name.
type records struct{ *output }

func (r records) Write(text []byte) (int, error) {
	var record struct {
		Level   slog.Level     `json:"level"`
		Message string         `json:"msg"`
		Fields  map[string]any `json:"fields"`
	}
	if err := json.Unmarshal(text, &record); err != nil {
		return 0, err
	}
	r.limiterFor(record.Level).ReserveN(time.Now(), min(len(text), maxLine))
	labels := []any{"stream", "log", "severity", record.Level.String()}
	if len(text) > r.maxLine {
		labels = append(labels, "truncated", true)
	} else if len(record.Fields) > 0 {
		labels = append(labels, "fields", record.Fields)
	}
	r.log.Info(r.shorten(record.Message), labels...)
	return len(text), nil
}
