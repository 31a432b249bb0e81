// Package metrics keeps the Prometheus metrics of each application, for the manager and for
// runners. An application costs a few counters until it is scraped.
package metrics

import (
	"maps"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	ready     = describe("ready", "1 if the application's Ready condition is true.")
	stalled   = describe("stalled", "1 if the application is Stalled.")
	unhealthy = describe("unhealthy", "1 if the application's Healthy condition is false.")
	suspended = describe("suspended", "1 if the application is suspended.")
	effects   = describe("effects", "Durable effects in the application's ledger.")
	refusals  = describe("refusals", "Inverses that refuse now.")
	bootTime  = describe("boot_duration_seconds", "How long the last boot took to become ready.")
	passes    = describe("init_passes_total", "Tries at initializing the application's resources.")
	requests  = describe("requests_total", "HTTP requests that the application has answered.", "code")
	latency   = describe("request_duration_seconds", "The time from a request's headers to the end of its response.")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("telo_application_"+name, help, append([]string{"namespace", "application"}, labels...), nil)
}

type key struct{ namespace, name string }

// Applications is a prometheus.Collector. The zero value is ready, and safe for concurrent use.
type Applications struct {
	mu   sync.Mutex
	apps map[key]*Application
}

// Add starts an application's series afresh.
func (all *Applications) Add(namespace, name string) *Application {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.apps == nil {
		all.apps = map[key]*Application{}
	}
	added := &Application{}
	all.apps[key{namespace, name}] = added
	return added
}

// Get returns nil for an application that has no series.
func (all *Applications) Get(namespace, name string) *Application {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.apps[key{namespace, name}]
}

// Remove ends an application's series. A request that is still draining cannot bring them back.
func (all *Applications) Remove(namespace, name string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.apps, key{namespace, name})
}

func (*Applications) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{ready, stalled, unhealthy, suspended, effects, refusals, bootTime, passes, requests, latency} {
		out <- desc
	}
	for _, series := range seriesOfKind {
		out <- series.count
		out <- series.age
	}
}

func (all *Applications) Collect(out chan<- prometheus.Metric) {
	all.mu.Lock()
	apps := maps.Clone(all.apps)
	all.mu.Unlock()
	for key, app := range apps {
		app.collect(out, key.namespace, key.name)
	}
}
