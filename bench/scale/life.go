package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/telo-operator/telo-operator/bench/internal/measure"
	"github.com/telo-operator/telo-operator/internal/testenv"
)

// life is what one process has held since it was last started.
type life struct {
	name                               string
	began                              time.Duration
	mebibytes, goroutines, descriptors []float64
}

// look skips a process that is just being started.
func (l *life) look(ctx context.Context, pid int, metricsURL string) {
	memory, memoryErr := measure.MemoryOf(pid)
	text, fetchErr := testenv.Get(ctx, metricsURL)
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, parseErr := parser.TextToMetricFamilies(strings.NewReader(text))
	if memoryErr != nil || fetchErr != nil || parseErr != nil {
		return
	}
	gauge := func(name string) float64 { return families[name].GetMetric()[0].GetGauge().GetValue() }
	l.mebibytes = append(l.mebibytes, memory.Own/(1<<20))
	l.goroutines = append(l.goroutines, gauge("go_goroutines"))
	l.descriptors = append(l.descriptors, gauge("process_open_fds"))
}

// end prints the life, and begins the next.
func (l *life) end(at time.Duration) {
	measure.Row(l.name, fmt.Sprintf("%.3g to %.3g", l.began.Minutes(), at.Minutes()),
		byQuarter(l.mebibytes)+" MiB", byQuarter(l.goroutines), byQuarter(l.descriptors))
	*l = life{name: l.name, began: at}
}

// byQuarter gives the median of each quarter of the samples.
func byQuarter(samples []float64) string {
	if len(samples) < 4 {
		return "too few looks"
	}
	medians := make([]string, 4)
	for i := range medians {
		medians[i] = fmt.Sprintf("%.0f", measure.Median(samples[i*len(samples)/4:(i+1)*len(samples)/4]))
	}
	return strings.Join(medians, ", ")
}
