package cache_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/cache"
	"github.com/telo-operator/telo-operator/internal/modules/cachememory"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func start(t *testing.T, revalidate string) (*moduletest.App, *atomic.Int64) {
	app := moduletest.New(t, `
kind: CacheMemory.Store
metadata: { name: store }
---
kind: Cache.Entry
metadata: { name: put }
store: !ref store
ttl: 1m
staleTtl: 1m
---
kind: Cache.Lookup
metadata: { name: get }
store: !ref store
---
kind: Cache.View
metadata: { name: view }
store: !ref store
invoke: !ref body
ttl: 1m
staleTtl: 1m
revalidate: `+revalidate, cache.Module, cachememory.Module)
	var calls atomic.Int64
	app.Body = func(_ context.Context, inputs *value.Map) (any, error) {
		time.Sleep(time.Second)
		if inputs.Has("fail") {
			return nil, errors.New("the origin is down")
		}
		return calls.Add(1), nil
	}
	return app.Boot(), &calls
}

func TestAnEntryIsFreshThenStaleThenGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, _ := start(t, "sync")
		assert.JSONEq(t, `{"key":"k"}`, app.JSON("put", "key", "k", "value", "v"))
		for _, expected := range []string{
			`{"state":"fresh","value":"v","age":0}`, `{"state":"stale","value":"v","age":60000}`, `{"state":"miss","value":null,"age":null}`,
		} {
			assert.JSONEq(t, expected, app.JSON("get", "key", "k"))
			time.Sleep(time.Minute)
		}
	})
}

func TestWhatAViewMakesOfAStaleEntry(t *testing.T) {
	for mode, expected := range map[string]string{
		"sync":       `{"state":"stale","value":2,"age":0}`,
		"off":        `{"state":"miss","value":2,"age":0}`,
		"background": `{"state":"stale","value":1,"age":60000}`,
	} {
		synctest.Test(t, func(t *testing.T) {
			app, _ := start(t, mode)
			assert.JSONEq(t, `{"state":"miss","value":1,"age":0}`, app.JSON("view", "key", "k"))
			assert.JSONEq(t, `{"state":"fresh","value":1,"age":0}`, app.JSON("view", "key", "k"))
			time.Sleep(time.Minute)
			assert.JSONEq(t, expected, app.JSON("view", "key", "k"), mode)
			time.Sleep(2 * time.Second)
			assert.Equal(t, int64(2), app.Call("view", "key", "k").At("value"), mode)
		})
	}
}

func TestAStaleEntryStandsInForAFailure(t *testing.T) {
	for _, mode := range []string{"sync", "background"} {
		synctest.Test(t, func(t *testing.T) {
			app, _ := start(t, mode)
			assert.ErrorContains(t, app.Failure("view", "key", "k", "fail", true), "the origin is down")
			app.Call("view", "key", "k")
			time.Sleep(time.Minute)
			assert.Equal(t, int64(1), app.Call("view", "key", "k", "fail", true).At("value"))
			time.Sleep(2 * time.Second)
			assert.Contains(t, app.Stderr.String(), "the origin is down")
		})
	}
}

func TestParallelStaleHitsStartOneRefresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, calls := start(t, "background")
		app.Call("view", "key", "k")
		time.Sleep(time.Minute)
		assert.Equal(t, 50, moduletest.Parallel(50, func(int) bool { return app.Call("view", "key", "k").Text("state") == "stale" }))
		time.Sleep(10 * time.Second)
		assert.Equal(t, int64(2), calls.Load())
	})
}

func TestAStreamIsNotCached(t *testing.T) {
	app, _ := start(t, "sync")
	app.Body = func(context.Context, *value.Map) (any, error) { return value.MapOf("output", value.StreamOf("a")), nil }
	for range 2 {
		assert.Equal(t, "miss", app.Call("view", "key", "k").Text("state"))
	}
	assert.ErrorContains(t, app.Failure("put", "key", "k", "value", value.StreamOf("a")), "cannot be cached")
}
