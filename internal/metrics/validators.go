package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/telo-operator/telo-operator/internal/runner"
)

var (
	compilesTotal = prometheus.NewDesc("telo_validator_compiles_total", "Schemas that were compiled.", nil, nil)
	hitsTotal     = prometheus.NewDesc("telo_validator_cache_hits_total", "Validators that were found in an application's cache.", nil, nil)
	missesTotal   = prometheus.NewDesc("telo_validator_cache_misses_total", "Validators that were absent from an application's cache, or damaged.", nil, nil)
)

// Validators is a prometheus.Collector of the counts of a process.
type Validators func() runner.ValidatorCounts

func (v Validators) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(v, out) }

func (v Validators) Collect(out chan<- prometheus.Metric) {
	stats := v()
	out <- prometheus.MustNewConstMetric(compilesTotal, prometheus.CounterValue, float64(stats.Compiles))
	out <- prometheus.MustNewConstMetric(hitsTotal, prometheus.CounterValue, float64(stats.Hits))
	out <- prometheus.MustNewConstMetric(missesTotal, prometheus.CounterValue, float64(stats.Misses))
}
