package metrics

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/text"
)

const (
	// mostBacklogs bounds the series of one application, and longestResource their label.
	mostBacklogs    = 32
	longestResource = 200
	// relayedFor is how long the backlogs of another process show. Each of its pulses renews them.
	relayedFor = 10 * runner.PulseEvery
)

// backlogSeries are the series of one kind of backlog, with its own words for two of the states.
type backlogSeries struct {
	count, age     *prometheus.Desc
	waiting, stuck string
}

var seriesOfKind = map[string]backlogSeries{
	"queue": {
		count:   describe("queue_messages", "Messages of a queue that are not done with.", "resource", "state"),
		age:     describe("queue_oldest_pending_seconds", "How long the oldest pending message has been due.", "resource"),
		waiting: "scheduled", stuck: "dead",
	},
	"workflow": {
		count:   describe("workflow_runs", "Runs of a workflow that have not finished.", "resource", "state"),
		age:     describe("workflow_oldest_pending_seconds", "How long the oldest pending run has been due.", "resource"),
		waiting: "waiting", stuck: "stuck",
	},
}

// Backlogs holds the last figures of an application's queues and workflows. It is safe for concurrent use.
type Backlogs struct {
	mu sync.Mutex
	// gauges are in the order in which they were added.
	gauges []*BacklogGauge

	relayed   runner.Backlogs
	relayedAt time.Time
}

// BacklogGauge is where one boot puts the figures of one resource. During an update two boots have one
// for the same resource, and the newer shows once it has figures.
type BacklogGauge struct {
	in       *Backlogs
	resource string
	figures  *runner.Backlog
}

// Add returns a gauge that shows nothing yet.
func (all *Backlogs) Add(resource string) *BacklogGauge {
	all.mu.Lock()
	defer all.mu.Unlock()
	gauge := &BacklogGauge{in: all, resource: resource}
	all.gauges = append(all.gauges, gauge)
	return gauge
}

// Set replaces the figures. With nil the gauge shows none.
func (g *BacklogGauge) Set(figures *runner.Backlog) {
	g.in.mu.Lock()
	defer g.in.mu.Unlock()
	g.figures = figures
}

// Remove ends the gauge.
func (g *BacklogGauge) Remove() {
	g.in.mu.Lock()
	defer g.in.mu.Unlock()
	g.in.gauges = slices.DeleteFunc(g.in.gauges, func(other *BacklogGauge) bool { return other == g })
}

// Relay shows, for a short while, what another process has measured.
func (all *Backlogs) Relay(backlogs runner.Backlogs) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.relayed, all.relayedAt = bounded(backlogs), time.Now()
}

// Current returns the figures that show now. The caller must not change them.
func (all *Backlogs) Current() runner.Backlogs {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.gauges) == 0 {
		if time.Since(all.relayedAt) > relayedFor {
			return nil
		}
		return all.relayed
	}
	measured := runner.Backlogs{}
	for _, gauge := range all.gauges {
		if gauge.figures != nil {
			measured[gauge.resource] = *gauge.figures
		}
	}
	return bounded(measured)
}

// bounded keeps the first backlogs by name, so that every scrape has the same ones.
func bounded(backlogs runner.Backlogs) runner.Backlogs {
	names := slices.Sorted(maps.Keys(backlogs))
	kept := runner.Backlogs{}
	for _, name := range names[:min(len(names), mostBacklogs)] {
		kept[text.Clip(name, longestResource)] = backlogs[name]
	}
	return kept
}

func (all *Backlogs) collect(out chan<- prometheus.Metric, labels []string) {
	gauge := func(desc *prometheus.Desc, value float64, more ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, slices.Concat(labels, more)...)
	}
	for resource, backlog := range all.Current() {
		series, known := seriesOfKind[backlog.Kind]
		if !known {
			continue
		}
		gauge(series.count, float64(backlog.Pending), resource, "pending")
		gauge(series.count, float64(backlog.Waiting), resource, series.waiting)
		gauge(series.count, float64(backlog.Running), resource, "running")
		gauge(series.count, float64(backlog.Stuck), resource, series.stuck)
		gauge(series.age, backlog.OldestPending.Seconds(), resource)
	}
}
