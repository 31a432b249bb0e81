package confine

import (
	"encoding/json"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"

	"github.com/telo-operator/telo-operator/kernel"
)

const (
	maxLine = 8 << 10
	// An application may log outputRate bytes a second, after a burst. A line costs lineCost more.
	outputRate, outputBurst, lineCost = 32 << 10, 512 << 10, 200
)

// output puts what an application prints and logs into the manager's log. It is all at the level
// Info, so that an application's errors do not pass for the manager's.
type output struct {
	log            logr.Logger
	limiter        *rate.Limiter
	dropped        atomic.Int64
	secrets        atomic.Pointer[kernel.Redactor]
	stdout, stderr stream
}

func newOutput(log logr.Logger) *output {
	o := &output{log: log, limiter: rate.NewLimiter(outputRate, outputBurst)}
	o.secrets.Store(&kernel.Redactor{})
	o.stdout.output, o.stdout.name = o, "stdout"
	o.stderr.output, o.stderr.name = o, "stderr"
	return o
}

func (o *output) admit(size int) bool {
	if !o.limiter.AllowN(time.Now(), min(size, maxLine)+lineCost) {
		o.dropped.Add(1)
		return false
	}
	o.reportDropped()
	return true
}

func (o *output) reportDropped() {
	if dropped := o.dropped.Swap(0); dropped > 0 {
		o.limiter.ReserveN(time.Now(), lineCost)
		o.log.Info("Dropped output that came too fast", "lines", dropped)
	}
}

func (o *output) flush() {
	o.stdout.flush()
	o.stderr.flush()
	o.reportDropped()
}

func shorten(line string) string {
	if len(line) <= maxLine {
		return line
	}
	return strings.ToValidUTF8(line[:maxLine], "") + "…"
}

// stream logs each line that is written to it.
type stream struct {
	output *output
	name   string

	mu      sync.Mutex
	pending string
	// skipping is set during the rest of a line whose beginning was logged for its length.
	skipping bool
}

func (s *stream) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Redacting comes before splitting and shortening, which could each cut a secret in two.
	text := s.output.secrets.Load().Text(s.pending + string(data))
	s.pending = ""
	for line := range strings.Lines(text) {
		switch {
		case strings.HasSuffix(line, "\n"):
			s.emit(line)
			s.skipping = false
		case len(line) > 2*maxLine:
			s.emit(line)
			s.skipping = true
		default:
			s.pending = strings.Clone(line)
		}
	}
	return len(data), nil
}

func (s *stream) emit(line string) {
	if line = strings.TrimRight(line, "\r\n"); line != "" && !s.skipping && s.output.admit(len(line)) {
		s.output.log.Info(shorten(line), "stream", s.name)
	}
}

func (s *stream) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emit(s.pending)
	s.pending = ""
}

// handler takes records that the kernel has redacted.
func (o *output) handler() slog.Handler { return slog.NewJSONHandler(records{o}, nil) }

// records gets one JSON object in each write. Its attributes go under one key, so that none can
// stand in for the application's name.
type records struct{ *output }

func (r records) Write(record []byte) (int, error) {
	if !r.admit(len(record)) {
		return len(record), nil
	}
	var fields map[string]any
	if err := json.Unmarshal(record, &fields); err != nil {
		return 0, err
	}
	message, _ := fields[slog.MessageKey].(string)
	labels := []any{"stream", "log", "severity", fields[slog.LevelKey]}
	for _, key := range []string{slog.TimeKey, slog.LevelKey, slog.MessageKey} {
		delete(fields, key)
	}
	if len(record) > maxLine {
		labels = append(labels, "truncated", true)
	} else if len(fields) > 0 {
		labels = append(labels, "fields", fields)
	}
	r.log.Info(shorten(message), labels...)
	return len(record), nil
}
