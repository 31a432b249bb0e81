package controllers_test

import (
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// scrape leaves the namespace out of the labels.
func (f *fixture) scrape() string {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(f.manager.reconciler.Collectors()...)
	families, err := registry.Gather()
	require.NoError(f, err)
	var text strings.Builder
	for _, family := range families {
		_, err := expfmt.MetricFamilyToText(&text, family)
		require.NoError(f, err)
	}
	return strings.ReplaceAll(text.String(), `,namespace="`+f.ns+`"`, "")
}

func TestMetricsComeAndGoWithTheApplication(t *testing.T) {
	f := newFixture(t)
	f.create("shop", to(server("one"), configMap("settings", "a")))
	f.create("broken", to("kind: No.Such"))
	f.await("broken", has(v1alpha1.StalledCondition))
	_, err := f.fetch(f.await("shop", isReady))
	require.NoError(t, err)

	for _, series := range []string{
		`ready{application="shop"} 1`, `effects{application="shop"} 1`, `refusals{application="shop"} 0`,
		`boot_duration_seconds{application="shop"}`, `init_passes_total{application="shop"}`,
		`requests_total{application="shop",code="2xx"} 1`, `request_duration_seconds_count{application="shop"} 1`,
		`unhealthy{application="shop"} 0`, `ready{application="broken"} 0`, `stalled{application="broken"} 1`,
	} {
		f.until(series+" is there", func() bool { return strings.Contains(f.scrape(), "telo_application_"+series) }, func() any { return f.scrape() })
	}
	assert.NotContains(t, f.scrape(), `requests_total{application="broken"`)

	f.delete("shop")
	f.awaitGone("shop")
	// The pass that drops them comes after the object has gone.
	f.until("its series are gone", func() bool { return !strings.Contains(f.scrape(), `"shop"`) }, func() any { return f.scrape() })
}
