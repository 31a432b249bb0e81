package metrics

import (
	"net/http"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRequestsAreCountedByLatencyAndClass(t *testing.T) {
	var all Applications
	app := all.Add("team", "shop")
	app.Served(http.StatusOK, time.Millisecond)
	app.Served(http.StatusNoContent, time.Millisecond+1)
	app.Served(http.StatusBadGateway, time.Minute)

	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(&all)
	families, err := registry.Gather()
	require.NoError(t, err)
	require.Len(t, families, 2)
	var cumulative []uint64
	for _, bucket := range families[0].GetMetric()[0].GetHistogram().GetBucket() {
		cumulative = append(cumulative, bucket.GetCumulativeCount())
	}
	assert.Equal(t, []uint64{1, 2, 2, 2, 2, 2, 2, 2}, cumulative)
	var byClass []float64
	for _, series := range families[1].GetMetric() {
		byClass = append(byClass, series.GetCounter().GetValue())
	}
	assert.Equal(t, []float64{2, 0, 0, 1}, byClass)

	all.Remove("team", "shop")
	assert.Zero(t, testing.AllocsPerRun(10, func() { app.Served(http.StatusOK, time.Second) }))
	families, err = registry.Gather()
	require.NoError(t, err)
	assert.Empty(t, families)
}
