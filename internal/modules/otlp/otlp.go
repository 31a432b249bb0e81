// Package otlp exports log records and spans as OTLP/JSON over HTTP.
//
// OpenTelemetry's own exporters read the process's environment and report to a global handler, which the
// applications of a runner share. So only the encoding is OpenTelemetry's, from its collector's pdata.
package otlp

import (
	"context"
	_ "embed"
	"log/slog"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/logging"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/tracing"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "otlp".
var Module = kernel.Module{
	Name:        "otlp",
	Versions:    "<0.9.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Sink": kernel.Configured(newLogSink), "TraceSink": kernel.Configured(newTraceSink)},
	Checks:      map[string]kernel.Check{"Sink": checkSink, "TraceSink": checkSink},
}

func checkSink(declared *program.Resource) error {
	// The text is empty if it is computed, and may be for a sink that is switched off.
	if endpoint := declared.Config.Text("endpoint"); endpoint != "" {
		if err := checkEndpoint(endpoint); err != nil {
			return fault.Locate(err, "", declared.Node.Locate("endpoint"))
		}
	}
	if declared.Config.Text("on_full") == "block" {
		return fault.Locate(errBlocking, "", declared.Node.Locate("on_full"))
	}
	return kernel.CheckDurations("timeout", "flush_interval")(declared)
}

type config struct {
	Endpoint           string
	Headers            *value.Map
	ResourceAttributes *value.Map
	Level              *logging.Level
	Timeout            time.Duration
	FlushInterval      time.Duration `telo:"flush_interval"`
	Buffer             int
	OnFull             string `telo:"on_full"`
}

// itemOverhead is about what a record or a span takes beside its text and attributes.
const itemOverhead = 256

type logSink struct {
	*exporter[logging.Record]
	level *logging.Level
}

func newLogSink(ctx context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	// A sink that is switched off may have no endpoint.
	if listed, err := r.IsListedSink(ctx); !listed || err != nil {
		return kernel.NoInit{}, err
	}
	started, err := startExporter(ctx, r, config, encodeLogs)
	if err != nil {
		return nil, err
	}
	return kernel.NoInit{}, r.AttachLogSink(ctx, &logSink{exporter: started, level: config.Level})
}

func (s *logSink) Wants(_ context.Context, level, threshold slog.Level) bool {
	if s.level != nil {
		threshold = slog.Level(*s.level)
	}
	return level >= threshold
}

func (s *logSink) Write(_ context.Context, record logging.Record) error {
	s.queue.add(record, itemOverhead+int64(len(record.Message))+value.Size(record.Attributes, maxQueueBytes))
	return nil
}

type traceSink struct {
	*exporter[*tracing.Span]
}

func newTraceSink(ctx context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	if listed, err := r.IsListedSink(ctx); !listed || err != nil {
		return kernel.NoInit{}, err
	}
	started, err := startExporter(ctx, r, config, encodeSpans)
	if err != nil {
		return nil, err
	}
	return kernel.NoInit{}, r.AttachTraceSink(ctx, &traceSink{started})
}

func (s *traceSink) Write(span *tracing.Span) {
	s.queue.add(span, itemOverhead+value.Size(span.Attributes, maxQueueBytes))
}
