package validators_test

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/cluster/owned"
	"github.com/telo-operator/telo-operator/cluster/validators"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/test/testenv"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) { os.Exit(testenv.Run(m, testenv.Options{}, &cluster)) }

type fixture struct {
	*testing.T
	app     client.Object
	clients owned.Clients
	writes  *atomic.Int64
	caches  *validators.Caches
}

func newFixture(t *testing.T) *fixture {
	counting, writes := cluster.CountingClient(t)
	f := &fixture{T: t, app: cluster.Application(t, cluster.Namespace(t), "shop"), clients: owned.Clients{Cached: counting, Live: counting}, writes: writes}
	f.restart()
	f.boot().Close() // Makes the key.
	f.writes.Store(0)
	return f
}

func (f *fixture) restart() { f.caches = validators.New(f.clients, testenv.StateNamespace) }

// boot bakes a validator for each word, and checks that it accepts only that word.
func (f *fixture) boot(words ...string) *validators.Revision {
	revision := f.caches.Open(f.Context(), f.app)
	for _, word := range words {
		prepared, err := schema.New(value.MapOf("const", word), nil)
		require.NoError(f, err)
		validator, err := revision.Cache.Persisted(prepared)
		require.NoError(f, err)
		_, err = validator.Apply(word)
		require.NoError(f, err)
		_, err = validator.Apply("another")
		require.Error(f, err)
	}
	return revision
}

func (f *fixture) sync() *corev1.ConfigMap {
	require.NoError(f, f.caches.Sync(f.Context(), f.app))
	configMap := &corev1.ConfigMap{}
	require.NoError(f, cluster.Client.Get(f.Context(), client.ObjectKey{Namespace: f.app.GetNamespace(), Name: "shop-validators"}, configMap))
	return configMap
}

func (f *fixture) metrics() map[string]float64 {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(f.caches)
	families, err := registry.Gather()
	require.NoError(f, err)
	counts := map[string]float64{}
	for _, family := range families {
		counts[family.GetName()] = family.GetMetric()[0].GetCounter().GetValue()
	}
	return counts
}

func TestARestartCompilesAndWritesNothing(t *testing.T) {
	f := newFixture(t)
	f.boot("a", "b")
	f.sync()
	f.sync()
	assert.Equal(t, map[string]float64{
		"telo_validator_compiles_total": 2, "telo_validator_cache_hits_total": 0, "telo_validator_cache_misses_total": 2,
	}, f.metrics())

	f.restart()
	f.boot("a", "b")
	f.sync()
	assert.Equal(t, map[string]float64{
		"telo_validator_compiles_total": 0, "telo_validator_cache_hits_total": 2, "telo_validator_cache_misses_total": 0,
	}, f.metrics())
	assert.EqualValues(t, 1, f.writes.Load())
}

func TestOnlyWhatLiveRevisionsUseIsKeptS20(t *testing.T) {
	f := newFixture(t)
	old := f.boot("both", "old")
	updated := f.boot("both", "new")
	assert.Len(t, f.sync().BinaryData, 3)
	old.Close()
	assert.Len(t, f.sync().BinaryData, 2)
	updated.Close()
	assert.Len(t, f.sync().BinaryData, 2, "a finished job keeps them for its next run")
}

func TestDamageIsAMissAndIsRewritten(t *testing.T) {
	edit := func(change func(keys []string, entries map[string][]byte)) func(*fixture, *corev1.ConfigMap) error {
		return func(f *fixture, configMap *corev1.ConfigMap) error {
			var keys []string
			for key := range configMap.BinaryData {
				keys = append(keys, key)
			}
			change(keys, configMap.BinaryData)
			return cluster.Client.Update(f.Context(), configMap)
		}
	}
	for name, damage := range map[string]func(*fixture, *corev1.ConfigMap) error{
		"deleted":   func(f *fixture, c *corev1.ConfigMap) error { return cluster.Client.Delete(f.Context(), c) },
		"truncated": edit(func(keys []string, e map[string][]byte) { e[keys[0]] = e[keys[0]][:40] }),
		"swapped":   edit(func(keys []string, e map[string][]byte) { e[keys[0]], e[keys[1]] = e[keys[1]], e[keys[0]] }),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.boot("a", "b")
			sound := f.sync().BinaryData

			require.NoError(t, damage(f, f.sync()))
			assert.Equal(t, sound, f.sync().BinaryData, "while it runs")

			require.NoError(t, damage(f, f.sync()))
			f.restart()
			assert.Positive(t, f.boot("a", "b").Cache.Stats().Misses)
			assert.Equal(t, sound, f.sync().BinaryData, "after a restart")
		})
	}
}

func TestEntriesSignedWithAnotherKeyAreMisses(t *testing.T) {
	f := newFixture(t)
	f.boot("a")
	f.sync()
	f.caches = validators.New(f.clients, cluster.Namespace(t))
	assert.EqualValues(t, 1, f.boot("a").Cache.Stats().Misses)
}

func TestWhatDoesNotFitStaysInMemory(t *testing.T) {
	f := newFixture(t)
	var words []string
	for i := range 30 {
		words = append(words, fmt.Sprint(i, strings.Repeat("x", 50<<10)))
	}
	f.boot(words...)
	stored := f.sync()
	assert.Less(t, stored.Size(), 1<<20)
	assert.NotEmpty(t, stored.BinaryData)

	f.restart()
	assert.EqualValues(t, len(stored.BinaryData), f.boot(words...).Cache.Stats().Hits)
	assert.Equal(t, stored.ResourceVersion, f.sync().ResourceVersion)
}

func TestSomebodyElsesConfigMapIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	cluster.Kubectl(t, "create", "configmap", "shop-validators", "--from-literal=theirs=1", "-n", f.app.GetNamespace())
	f.boot("a")
	var conflict *owned.ConflictError
	require.ErrorAs(t, f.caches.Sync(t.Context(), f.app), &conflict)
	assert.Zero(t, f.writes.Load())
}
