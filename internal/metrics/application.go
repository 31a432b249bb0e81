package metrics

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/telo-operator/telo-operator/internal/runner"
)

// latencies are the upper bounds of the histogram's buckets. They are few, since each is a series of
// every application.
var latencies = [...]time.Duration{
	time.Millisecond, 5 * time.Millisecond, 25 * time.Millisecond, 100 * time.Millisecond,
	250 * time.Millisecond, time.Second, 2500 * time.Millisecond, 10 * time.Second,
}

// State is what an application's status says.
type State struct {
	Ready, Stalled, Unhealthy, Suspended bool
	// Effects counts the durable effects, and Refusals the inverses that refuse now.
	Effects, Refusals int
}

// Application holds the figures of one application. It is safe for concurrent use.
type Application struct {
	Backlogs Backlogs

	// byClass counts responses by the first digit of their status, from 2 to 5.
	byClass   [4]atomic.Uint64
	byLatency [len(latencies) + 1]atomic.Uint64
	elapsed   atomic.Int64

	passes, bootTime atomic.Int64

	mu    sync.Mutex
	state *State
}

// Served counts a response. It takes no lock and allocates nothing.
func (a *Application) Served(status int, elapsed time.Duration) {
	bucket, _ := slices.BinarySearch(latencies[:], elapsed)
	a.byLatency[bucket].Add(1)
	a.byClass[min(max(status/100, 2), 5)-2].Add(1)
	a.elapsed.Add(int64(elapsed))
}

// TakeTraffic returns the responses that were counted since the last call, for another process to show.
func (a *Application) TakeTraffic() (traffic runner.Traffic) {
	for i := range a.byClass {
		traffic.ByClass[i] = a.byClass[i].Swap(0)
	}
	for i := range a.byLatency {
		traffic.ByLatency[i] = a.byLatency[i].Swap(0)
	}
	traffic.Elapsed = time.Duration(a.elapsed.Swap(0))
	return traffic
}

// AddTraffic counts responses that another process has served.
func (a *Application) AddTraffic(traffic runner.Traffic) {
	for i := range a.byClass {
		a.byClass[i].Add(traffic.ByClass[i])
	}
	for i := range a.byLatency {
		a.byLatency[i].Add(traffic.ByLatency[i])
	}
	a.elapsed.Add(int64(traffic.Elapsed))
}

// Passed counts tries at initializing the resources that are not initialized.
func (a *Application) Passed(tries int) { a.passes.Add(int64(tries)) }

// Booted records how long the last boot took to become ready.
func (a *Application) Booted(took time.Duration) { a.bootTime.Store(int64(took)) }

// Show records the state.
func (a *Application) Show(state State) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.state = &state
}

// collect leaves out what has not been measured, so a job has no series of requests.
func (a *Application) collect(out chan<- prometheus.Metric, labels ...string) {
	gauge := func(desc *prometheus.Desc, value float64) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	a.mu.Lock()
	state := a.state
	a.mu.Unlock()
	if state != nil {
		gauge(ready, oneIf(state.Ready))
		gauge(stalled, oneIf(state.Stalled))
		gauge(unhealthy, oneIf(state.Unhealthy))
		gauge(suspended, oneIf(state.Suspended))
		gauge(effects, float64(state.Effects))
		gauge(refusals, float64(state.Refusals))
	}
	if took := time.Duration(a.bootTime.Load()); took > 0 {
		gauge(bootTime, took.Seconds())
	}
	if count := a.passes.Load(); count > 0 {
		out <- prometheus.MustNewConstMetric(passes, prometheus.CounterValue, float64(count), labels...)
	}
	a.collectRequests(out, labels)
	a.Backlogs.collect(out, labels)
}

func (a *Application) collectRequests(out chan<- prometheus.Metric, labels []string) {
	var total uint64
	buckets := make(map[float64]uint64, len(latencies))
	for i := range a.byLatency {
		if total += a.byLatency[i].Load(); i < len(latencies) {
			buckets[latencies[i].Seconds()] = total
		}
	}
	if total == 0 {
		return
	}
	out <- prometheus.MustNewConstHistogram(latency, total, time.Duration(a.elapsed.Load()).Seconds(), buckets, labels...)
	// A class is there before its first response, which rate() would otherwise miss.
	for i, class := range [...]string{"2xx", "3xx", "4xx", "5xx"} {
		out <- prometheus.MustNewConstMetric(requests, prometheus.CounterValue, float64(a.byClass[i].Load()), append(labels, class)...)
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
