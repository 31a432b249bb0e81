package metrics

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/runner"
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

func TestTheNewerBootsBacklogShowsOnceItHasFigures(t *testing.T) {
	var all Backlogs
	older, newer := all.Add("mails"), all.Add("mails")
	older.Set(&runner.Backlog{Pending: 1})
	assert.Equal(t, runner.Backlogs{"mails": {Pending: 1}}, all.Current())
	newer.Set(&runner.Backlog{Pending: 2})
	assert.Equal(t, runner.Backlogs{"mails": {Pending: 2}}, all.Current())
	older.Remove()
	assert.Equal(t, runner.Backlogs{"mails": {Pending: 2}}, all.Current())
	newer.Set(nil)
	assert.Empty(t, all.Current())
}

func TestRelayedBacklogsAreBoundedAndLapse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sent := runner.Backlogs{"a": {Kind: "unheard of"}}
		for i := range 100 {
			sent[fmt.Sprint("q", i, strings.Repeat("é", 500))] = runner.Backlog{Kind: "queue"}
		}
		var all Applications
		all.Add("team", "shop").Backlogs.Relay(sent)
		registry := prometheus.NewPedanticRegistry()
		registry.MustRegister(&all)
		families, err := registry.Gather()
		require.NoError(t, err)
		require.Len(t, families, 2)
		assert.Len(t, families[1].GetMetric(), mostBacklogs-1)
		assert.LessOrEqual(t, len(families[1].GetMetric()[0].GetLabel()[2].GetValue()), longestResource)

		time.Sleep(relayedFor + time.Second)
		families, err = registry.Gather()
		require.NoError(t, err)
		assert.Empty(t, families)
	})
}
