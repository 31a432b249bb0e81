package cacheredis_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/cache"
	"github.com/telo-operator/telo-operator/internal/modules/cachememory"
	"github.com/telo-operator/telo-operator/internal/modules/cacheredis"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/ratelimit"
	"github.com/telo-operator/telo-operator/kernel"
)

func replica(t *testing.T, config string) *moduletest.App {
	address := os.Getenv("TELO_TEST_REDIS_URL")
	if address == "" {
		t.Skip("TELO_TEST_REDIS_URL is not set")
	}
	app := moduletest.New(t, `
kind: CacheMemory.Store
metadata: { name: spare }
---
kind: Cache.Entry
metadata: { name: put }
store: !ref store
staleTtl: 1m
---
kind: Cache.Lookup
metadata: { name: get }
store: !ref store
---
kind: RateLimit.Guard
metadata: { name: guard }
store: !ref store
limit: 25
window: 1m
---
kind: RateLimit.Budget
metadata: { name: budget }
store: !ref store
limit: 100
window: 1m
---
kind: CacheRedis.Store
metadata: { name: store }
url: !cel "'`+address+`'"
`+config, cache.Module, cachememory.Module, cacheredis.Module, ratelimit.Module)
	return app
}

func TestReplicasShareEntriesUnderOnePrefix(t *testing.T) {
	key := uuid.NewString()
	replica(t, "keyPrefix: shop").Boot().Call("put", "key", key, "value", []any{int64(1), 2.0, []byte("3")})
	found := replica(t, "keyPrefix: shop").Boot().Call("get", "key", key)
	assert.Equal(t, "stale", found.Text("state"))
	assert.Equal(t, []any{int64(1), 2.0, []byte("3")}, found.At("value"))
	assert.Equal(t, "miss", replica(t, "").Boot().Call("get", "key", key).Text("state"))
}

func TestReplicasGetExactlyTheLimitTogether(t *testing.T) {
	replicas, key := []*moduletest.App{replica(t, "").Boot(), replica(t, "").Boot()}, uuid.NewString()
	assert.Equal(t, 25, moduletest.Parallel(200, func(i int) bool { return replicas[i%2].Call("guard", "key", key).At("allowed") == true }))
	assert.InDelta(t, 45, replicas[0].Call("guard", "key", key).At("retryAfter"), 15)
	assert.Equal(t, 100, moduletest.Parallel(450, func(i int) bool {
		return replicas[i%2].Call("budget", "op", "reserve", "key", key, "amount", float64(1+i%3*1000)).At("allowed") == true
	}))
	settle := func(amount, reserved float64) any {
		return replicas[0].Call("budget", "op", "settle", "key", key, "amount", amount, "reserved", reserved).At("total")
	}
	assert.Equal(t, int64(105), settle(6, 1))
	assert.Equal(t, int64(0), settle(0, 500))
	assert.Equal(t, int64(0), settle(0, 500))
	assert.Equal(t, int64(1e15), settle(1e15, 0))
}

func TestWindowsEnd(t *testing.T) {
	store, key := moduletest.Instance[cache.Store](replica(t, "").Boot(), "store"), uuid.NewString()
	_, err := store.Admit(t.Context(), key, 1, time.Minute)
	require.NoError(t, err)
	_, _, err = store.Add(t.Context(), key+"+", 1, 1, 20*time.Millisecond)
	require.NoError(t, err)
	assert.Eventually(t, func() bool {
		admission, err := store.Admit(t.Context(), key, 1, 20*time.Millisecond)
		return err == nil && admission.Admitted
	}, 10*time.Second, 10*time.Millisecond)
	assert.Eventually(t, func() bool {
		_, added, err := store.Add(t.Context(), key+"+", 1, 1, time.Minute)
		return err == nil && added
	}, 10*time.Second, 10*time.Millisecond)
}

func TestWithoutAFallbackAnOutageIsAnError(t *testing.T) {
	app := replica(t, "")
	outage := app.Outage()
	outage.Set(true)
	booting := app.App()
	assert.ErrorContains(t, booting.Init(t.Context()), "cannot connect to Redis")
	outage.Set(false)
	require.NoError(t, booting.Init(t.Context()))
	outage.Set(true)
	assert.ErrorContains(t, app.Failure("get", "key", "k"), "the network is cut")
	outage.Set(false)
	assert.Equal(t, "miss", app.Call("get", "key", uuid.NewString()).Text("state"))
}

func TestTheFallbackServesUntilRedisIsBack(t *testing.T) {
	key := uuid.NewString()
	replica(t, "").Boot().Call("put", "key", key, "value", "shared")
	app := replica(t, "fallback: !ref spare")
	outage := app.Outage()
	outage.Set(true)
	booting := app.App()
	var changes []string
	booting.Subscribe(func(event kernel.Event) {
		if strings.HasPrefix(event.Name, "cache.") {
			changes = append(changes, event.Name+" "+event.Payload.Text("store"))
		}
	})
	require.NoError(t, booting.Init(t.Context()))
	app.Call("put", "key", key, "value", "local")
	assert.Equal(t, "local", app.Call("get", "key", key).At("value"))
	assert.Equal(t, true, app.Call("guard", "key", key).At("allowed"))
	outage.Set(false)
	assert.Eventually(t, func() bool { return app.Call("get", "key", key).At("value") == "shared" }, 10*time.Second, 50*time.Millisecond)
	assert.Equal(t, 1, strings.Count(app.Stderr.String(), "Redis does not answer"))
	assert.Contains(t, app.Stderr.String(), "Redis answers again")
	assert.Equal(t, []string{"cache.degraded store", "cache.recovered store"}, changes)
}
