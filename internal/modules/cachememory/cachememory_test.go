package cachememory_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/cache"
	"github.com/telo-operator/telo-operator/internal/modules/cachememory"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const resources = `
kind: CacheMemory.Store
metadata: { name: store }
maxEntries: 3
---
kind: Cache.Entry
metadata: { name: put }
store: !ref store
ttl: 1h
---
kind: Cache.Lookup
metadata: { name: get }
store: !ref store
`

func kept(app *moduletest.App, keys ...string) []string {
	return slices.DeleteFunc(keys, func(key string) bool { return app.Call("get", "key", key).Text("state") == "miss" })
}

func TestTheOldestWriteMakesRoom(t *testing.T) {
	app := moduletest.New(t, resources, cache.Module, cachememory.Module).Boot()
	for _, key := range []string{"a", "b", "c", "a", "d"} {
		app.Call("put", "key", key, "value", key)
	}
	assert.Equal(t, []string{"a", "c", "d"}, kept(app, "a", "b", "c", "d"))
}

func TestItStaysWithinHalfOfTheHostsLimitAndGivesThatBack(t *testing.T) {
	app := moduletest.New(t, resources, cache.Module, cachememory.Module)
	app.Host.Limits.StoreBytes = 100_000
	app.Boot()
	for _, key := range []string{"a", "b", "c"} {
		app.Call("put", "key", key, "value", strings.Repeat("x", 20_000))
	}
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(app.Failure("put", "key", "d", "value", strings.Repeat("x", 60_000))))
	assert.Equal(t, []string{"b", "c"}, kept(app, "a", "b", "c", "d"))

	store, err := app.Ref("store").Resource()
	require.NoError(t, err)
	require.Error(t, store.Reserve(70_000))
	require.NoError(t, app.Running.Teardown(t.Context()))
	assert.NoError(t, store.Reserve(100_000))
}

func TestACounterStaysUntilItsWindowEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := moduletest.New(t, resources, cache.Module, cachememory.Module)
		app.Host.Limits.StoreBytes = 100_000
		store := moduletest.Instance[cache.Store](app.Boot(), "store")
		admit := func(key string) (bool, error) {
			admission, err := store.Admit(t.Context(), key, 1, time.Minute)
			return admission.Admitted, err
		}
		var full error
		for i := 0; full == nil; i++ {
			app.Call("put", "key", "entry", "value", nil)
			_, full = admit(strings.Repeat("-", 1000) + strconv.Itoa(i))
			require.Less(t, i, 100)
		}
		assert.Equal(t, fault.LimitExceeded, fault.CodeOf(full))
		admitted, err := admit(strings.Repeat("-", 1000) + "0")
		require.NoError(t, err)
		assert.False(t, admitted)

		time.Sleep(time.Minute)
		_, err = admit(strings.Repeat("+", 2000))
		assert.NoError(t, err)
	})
}
