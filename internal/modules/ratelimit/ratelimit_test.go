package ratelimit_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/cache"
	"github.com/telo-operator/telo-operator/internal/modules/cachememory"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/ratelimit"
	"github.com/telo-operator/telo-operator/internal/modules/run"
)

func start(t *testing.T) *moduletest.App {
	return moduletest.New(t, `
kind: CacheMemory.Store
metadata: { name: store }
---
kind: RateLimit.Guard
metadata: { name: guard }
store: !ref store
limit: 2
window: 1m
---
kind: RateLimit.Budget
metadata: { name: budget }
store: !ref store
limit: 100
window: 1m
`, cache.Module, cachememory.Module, ratelimit.Module).Boot()
}

func TestTheGuardsWindowSlides(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := start(t)
		assert.JSONEq(t, `{"allowed":true,"remaining":1,"retryAfter":0}`, app.JSON("guard", "key", "a"))
		time.Sleep(40 * time.Second)
		assert.JSONEq(t, `{"allowed":true,"remaining":0,"retryAfter":0}`, app.JSON("guard", "key", "a"))
		assert.JSONEq(t, `{"allowed":false,"remaining":0,"retryAfter":20}`, app.JSON("guard", "key", "a"))
		assert.Equal(t, true, app.Call("guard", "key", "b").At("allowed"))
		time.Sleep(20 * time.Second)
		assert.Equal(t, true, app.Call("guard", "key", "a").At("allowed"))
		assert.JSONEq(t, `{"allowed":false,"remaining":0,"retryAfter":40}`, app.JSON("guard", "key", "a"))
	})
}

func TestABudgetIsReservedAndSettled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := start(t)
		reserve := func(amount float64) string { return app.JSON("budget", "op", "reserve", "key", "a", "amount", amount) }
		settle := func(amount, reserved int64) any {
			return app.Call("budget", "op", "settle", "key", "a", "amount", amount, "reserved", reserved).At("total")
		}
		assert.JSONEq(t, `{"allowed":true,"remaining":20,"retryAfter":0,"reserved":80}`, reserve(80))
		assert.JSONEq(t, `{"allowed":false,"remaining":0,"retryAfter":60,"reserved":0}`, reserve(21))
		assert.Equal(t, int64(30), settle(30, 80))
		assert.Contains(t, reserve(70), `"allowed":true`)
		assert.Equal(t, int64(110), settle(80, 70), "an overrun counts")
		time.Sleep(time.Minute)
		assert.Equal(t, int64(0), settle(0, 70), "a late refund is no credit in the next window")
		assert.Contains(t, reserve(101), `"allowed":false`)
		assert.ErrorContains(t, app.Failure("budget", "op", "settle", "key", "a", "amount", 1.0), "'reserved'")
	})
}

func TestAnEmptyKeyIsRefused(t *testing.T) {
	app := start(t)
	assert.Equal(t, false, app.Call("guard", "key", "").At("allowed"))
	assert.Equal(t, false, app.Call("budget", "op", "reserve", "key", "", "amount", 1.0).At("allowed"))
}

func TestParallelCallsGetExactlyTheLimit(t *testing.T) {
	app := start(t)
	assert.Equal(t, 2, moduletest.Parallel(200, func(int) bool { return app.Call("guard", "key", "a").At("allowed") == true }))
	// The requests that can never fit must not crowd out those that do.
	assert.Equal(t, 100, moduletest.Parallel(300, func(i int) bool {
		return app.Call("budget", "op", "reserve", "key", "a", "amount", float64(1+i%2*1000)).At("allowed") == true
	}))
}

func TestGuardsOfOneNameInTwoScopesCountApart(t *testing.T) {
	const guard = "kind: RateLimit.Guard\nmetadata:\n  name: guard\nstore: !ref store\nlimit: 1\nwindow: 1m\n"
	scoped := func(name string) string {
		return "kind: Run.Sequence\nmetadata: { name: " + name + " }\nwith:\n  - " + strings.ReplaceAll(guard, "\n", "\n    ") +
			"\nsteps: [{ name: ask, invoke: !ref guard, inputs: { key: a } }]\noutputs: { allowed: !cel steps.ask.result.allowed }\n---\n"
	}
	app := moduletest.New(t, scoped("login")+scoped("search")+"kind: CacheMemory.Store\nmetadata: { name: store }",
		cache.Module, cachememory.Module, ratelimit.Module, run.Module).Boot()
	assert.Equal(t, true, app.Call("login").At("allowed"))
	assert.Equal(t, true, app.Call("search").At("allowed"))
	assert.Equal(t, false, app.Call("login").At("allowed"))
}
