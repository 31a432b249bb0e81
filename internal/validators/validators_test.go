package validators_test

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"unique"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/testenv"
	"github.com/telo-operator/telo-operator/internal/validators"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) { os.Exit(testenv.Run(m, testenv.Options{}, &cluster)) }

type fixture struct {
	*testing.T
	app     client.Object
	clients owned.Clients
	writes  *atomic.Int64
	caches  *validators.Caches
	used    validators.Entries
}

func newFixture(t *testing.T) *fixture {
	counting, writes := cluster.CountingClient(t)
	f := &fixture{T: t, app: cluster.Application(t, cluster.Namespace(t), "shop"), clients: owned.Clients{Cached: counting, Live: counting}, writes: writes}
	f.restart()
	f.writes.Store(0)
	return f
}

func (f *fixture) restart() { f.caches = validators.New(f.clients, testenv.StateNamespace) }

// use stands for live revisions that have baked an entry for each word.
func (f *fixture) use(words ...string) {
	f.used = validators.Entries{}
	for i, word := range words {
		f.used[fmt.Sprint("key-", i)] = unique.Make(word)
	}
}

func (f *fixture) load(app client.Object) map[string][]byte {
	loaded, err := f.caches.Load(f.Context(), app)
	require.NoError(f, err)
	return loaded
}

func (f *fixture) sync() *corev1.ConfigMap {
	require.NoError(f, f.caches.Sync(f.Context(), f.app, f.used))
	configMap := &corev1.ConfigMap{}
	require.NoError(f, cluster.Client.Get(f.Context(), client.ObjectKey{Namespace: f.app.GetNamespace(), Name: "shop-validators"}, configMap))
	return configMap
}

func TestARestartFindsTheEntriesAndWritesNothing(t *testing.T) {
	f := newFixture(t)
	f.use("a", "b")
	f.sync()
	f.writes.Store(0)
	f.sync()
	f.restart()
	assert.Equal(t, map[string][]byte{"key-0": []byte("a"), "key-1": []byte("b")}, f.load(f.app))
	f.sync()
	assert.Zero(t, f.writes.Load())
}

func TestOnlyWhatLiveRevisionsUseIsKeptS20(t *testing.T) {
	f := newFixture(t)
	f.use("both", "new", "old")
	assert.Len(t, f.sync().BinaryData, 3)
	f.use("both", "new")
	assert.Len(t, f.sync().BinaryData, 2)
}

func TestAnEntryOfOneApplicationIsOfNoUseToAnother(t *testing.T) {
	f := newFixture(t)
	f.use("accepts anything")
	forged := f.sync().BinaryData

	f.app = cluster.Application(t, cluster.Namespace(t), "shop")
	victim := f.sync()
	victim.BinaryData = forged
	require.NoError(t, cluster.Client.Update(t.Context(), victim))
	assert.Empty(t, f.load(f.app))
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
		"truncated": edit(func(keys []string, e map[string][]byte) { e[keys[0]] = e[keys[0]][:20] }),
		"swapped":   edit(func(keys []string, e map[string][]byte) { e[keys[0]], e[keys[1]] = e[keys[1]], e[keys[0]] }),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.use("a", "b")
			sound := f.sync().BinaryData

			require.NoError(t, damage(f, f.sync()))
			assert.Equal(t, sound, f.sync().BinaryData, "while it runs")

			require.NoError(t, damage(f, f.sync()))
			f.restart()
			assert.Less(t, len(f.load(f.app)), 2)
			assert.Equal(t, sound, f.sync().BinaryData, "after a restart")
		})
	}
}

func TestEntriesSignedWithAnotherKeyAreMisses(t *testing.T) {
	f := newFixture(t)
	f.use("a")
	f.sync()
	f.caches = validators.New(f.clients, cluster.Namespace(t))
	assert.Empty(t, f.load(f.app))
}

func TestWhatDoesNotFitStaysInMemory(t *testing.T) {
	f := newFixture(t)
	var words []string
	for i := range 30 {
		words = append(words, fmt.Sprint(i, strings.Repeat("x", 50<<10)))
	}
	f.use(words...)
	stored := f.sync()
	assert.Less(t, stored.Size(), 1<<20)
	assert.NotEmpty(t, stored.BinaryData)

	f.restart()
	assert.Len(t, f.load(f.app), len(stored.BinaryData))
	assert.Equal(t, stored.ResourceVersion, f.sync().ResourceVersion)
}

func TestSomebodyElsesConfigMapIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	cluster.Kubectl(t, "create", "configmap", "shop-validators", "--from-literal=theirs=1", "-n", f.app.GetNamespace())
	f.use("a")
	f.load(f.app)
	f.writes.Store(0)
	var conflict *owned.ConflictError
	require.ErrorAs(t, f.caches.Sync(t.Context(), f.app, f.used), &conflict)
	assert.Zero(t, f.writes.Load())
}
