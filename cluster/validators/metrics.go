package validators

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/telo-operator/telo-operator/cluster/metrics"
)

func (c *Caches) Describe(out chan<- *prometheus.Desc) {
	metrics.Validators(c.pool.Stats).Describe(out)
}

func (c *Caches) Collect(out chan<- prometheus.Metric) { metrics.Validators(c.pool.Stats).Collect(out) }
