package confine

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"

	"github.com/telo-operator/telo-operator/kernel"
)

const (
	maxLine, maxDedicatedLine = 8 << 10, 1 << 20
	// An application may log outputRate bytes a second, after a burst. A line costs lineCost more.
	outputRate, outputBurst, lineCost = 32 << 10, 512 << 10, 200
)

// output puts what an application prints and logs into the runner's log. It is all at the level
// Info, so that an application's errors do not pass for the runner's.
type output struct {
	log     logr.Logger
	maxLine int
	// Warnings and errors have an allowance of their own, so that a busy access log cannot hide them.
	ordinary, severe *rate.Limiter
	dropped          atomic.Int64
	// reports keeps output that is just over the limit from being doubled by the word of its drops.
	reports        *rate.Limiter
	secrets        atomic.Pointer[kernel.Redactor]
	stdout, stderr stream
}

func newOutput(log logr.Logger, limited bool) *output {
	o := &output{log: log, maxLine: maxLine, ordinary: rate.NewLimiter(outputRate, outputBurst), severe: rate.NewLimiter(outputRate, outputBurst)}
	o.reports = rate.NewLimiter(rate.Every(time.Second), 1)
	if !limited {
		o.maxLine, o.ordinary, o.severe = maxDedicatedLine, rate.NewLimiter(rate.Inf, outputBurst), rate.NewLimiter(rate.Inf, outputBurst)
	}
	o.secrets.Store(&kernel.Redactor{})
	o.stdout.output, o.stdout.name = o, "stdout"
	o.stderr.output, o.stderr.name = o, "stderr"
	return o
}

func (o *output) admit(limiter *rate.Limiter, size int) bool {
	if !limiter.AllowN(time.Now(), min(size, maxLine)+lineCost) {
		o.dropped.Add(1)
		return false
	}
	if o.dropped.Load() > 0 && o.reports.Allow() {
		o.reportDropped()
	}
	return true
}

func (o *output) reportDropped() {
	if dropped := o.dropped.Swap(0); dropped > 0 {
		o.log.Info("Dropped output that came too fast", "lines", dropped)
	}
}

func (o *output) flush() {
	o.stdout.flush()
	o.stderr.flush()
	o.reportDropped()
}

func (o *output) shorten(line string) string {
	if len(line) <= o.maxLine {
		return line
	}
	return strings.ToValidUTF8(line[:o.maxLine], "") + "…"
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
		case len(line) > 2*s.output.maxLine:
			s.emit(line)
			s.skipping = true
		default:
			s.pending = strings.Clone(line)
		}
	}
	return len(data), nil
}

func (s *stream) emit(line string) {
	if line = strings.TrimRight(line, "\r\n"); line != "" && !s.skipping && s.output.admit(s.output.ordinary, len(line)) {
		s.output.log.Info(s.output.shorten(line), "stream", s.name)
	}
}

func (s *stream) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emit(s.pending)
	s.pending = ""
}
