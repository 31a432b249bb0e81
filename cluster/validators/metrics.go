package validators

import "github.com/prometheus/client_golang/prometheus"

var (
	compilesTotal = prometheus.NewDesc("telo_validator_compiles_total", "Schemas that were compiled.", nil, nil)
	hitsTotal     = prometheus.NewDesc("telo_validator_cache_hits_total", "Validators that were found in an application's cache.", nil, nil)
	missesTotal   = prometheus.NewDesc("telo_validator_cache_misses_total", "Validators that were absent from an application's cache, or damaged.", nil, nil)
)

func (c *Caches) Describe(descriptions chan<- *prometheus.Desc) {
	prometheus.DescribeByCollect(c, descriptions)
}

func (c *Caches) Collect(metrics chan<- prometheus.Metric) {
	stats := c.pool.Stats()
	metrics <- prometheus.MustNewConstMetric(compilesTotal, prometheus.CounterValue, float64(stats.Compiles))
	metrics <- prometheus.MustNewConstMetric(hitsTotal, prometheus.CounterValue, float64(stats.Hits))
	metrics <- prometheus.MustNewConstMetric(missesTotal, prometheus.CounterValue, float64(stats.Misses))
}
