package idempotency_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/idempotency"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/internal/modules/kvstorememory"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func start(t *testing.T) *moduletest.App { return prepare(t).Boot() }

// prepare has a body that takes `inputs.takes`, and returns the number of its run.
func prepare(t *testing.T) *moduletest.App {
	app := moduletest.New(t, `
kind: KeyValueStoreMemory.Store
metadata: { name: store }
---
kind: Idempotency.Once
metadata: { name: once }
store: !ref store
claimTtl: 30s
ttl: 1h
invoke: !ref body
`, kvstore.Module, kvstorememory.Module, idempotency.Module)
	var runs atomic.Int64
	app.Body = func(ctx context.Context, inputs *value.Map) (any, error) {
		takes, _ := inputs.At("takes").(time.Duration)
		select {
		case <-time.After(takes):
			return runs.Add(1), nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return app
}

func TestAResultIsReplayedUntilItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := start(t)
		assert.JSONEq(t, `{"executed":true,"state":"fresh","result":1}`, app.JSON("once", "key", "k"))
		assert.JSONEq(t, `{"executed":false,"state":"replayed","result":1}`, app.JSON("once", "key", "k"))
		assert.Equal(t, int64(1), app.Call("once", "key", "k").At("result"))
		time.Sleep(time.Hour)
		assert.Equal(t, int64(2), app.Call("once", "key", "k").At("result"))
	})
}

func TestABodySlowerThanItsClaimRunsOnceForParallelCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := start(t)
		assert.Equal(t, 99, moduletest.Parallel(100, func(i int) bool {
			time.Sleep(time.Duration(i%10) * time.Minute)
			return app.Call("once", "key", "k", "inputs", value.MapOf("takes", 10*time.Minute)).Text("state") == "in-flight"
		}))
		assert.Equal(t, int64(1), app.Call("once", "key", "k").At("result"))
	})
}

// giveUp calls with a body that takes so long, and cancels the call after a second.
func giveUp(t *testing.T, app *moduletest.App, key string, takes time.Duration) (waited time.Duration) {
	ctx, stop := context.WithTimeout(t.Context(), time.Second)
	defer stop()
	began := time.Now()
	_, err := app.Ref("once").Invoke(ctx, value.MapOf("key", key, "inputs", value.MapOf("takes", takes)))
	assert.Equal(t, fault.Cancelled, fault.CodeOf(err))
	return time.Since(began)
}

func TestABodyOutlastsItsCallerAndIsRecorded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := start(t)
		assert.Equal(t, time.Second, giveUp(t, app, "k", 10*time.Minute))
		time.Sleep(5 * time.Minute)
		assert.Equal(t, "in-flight", app.Call("once", "key", "k").Text("state"))
		time.Sleep(5 * time.Minute)
		assert.JSONEq(t, `{"executed":false,"state":"replayed","result":1}`, app.JSON("once", "key", "k"))
	})
}

func TestBodiesThatOutlastTheirCallersAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := prepare(t)
		app.Host.Limits.CallsInFlight = 1
		app.Boot()
		assert.Equal(t, time.Second, giveUp(t, app, "first", time.Hour))
		assert.Equal(t, 11*time.Second, giveUp(t, app, "second", time.Hour))
		_, taken, _ := moduletest.Instance[kvstore.Store](app, "store").Get(t.Context(), "second")
		assert.False(t, taken)

		began := time.Now()
		assert.NoError(t, app.Running.Teardown(t.Context()))
		assert.Equal(t, 10*time.Second, time.Since(began))
	})
}

func TestAFailureIsPassedOnAndNotRecorded(t *testing.T) {
	app := start(t)
	working := app.Body
	app.Body = func(context.Context, *value.Map) (any, error) { return nil, fault.Throw("DECLINED", "no") }
	assert.Equal(t, "DECLINED", fault.CodeOf(app.Failure("once", "key", "k")))
	app.Body = working
	assert.Equal(t, "fresh", app.Call("once", "key", "k").Text("state"))
}

func TestALostClaimIsReported(t *testing.T) {
	app := start(t)
	store := moduletest.Instance[kvstore.Store](app, "store")
	app.Body = func(ctx context.Context, _ *value.Map) (any, error) {
		claim, _, _ := store.Get(ctx, "k")
		return store.CompareAndDelete(ctx, "k", claim.Version)
	}
	assert.Equal(t, "ERR_CLAIM_LOST", fault.CodeOf(app.Failure("once", "key", "k")))
}
