package lease_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/internal/modules/kvstorememory"
	"github.com/telo-operator/telo-operator/internal/modules/lease"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// declare makes a lease of a minute, around a body that takes `inputs.takes`.
func declare(t *testing.T, config string) *moduletest.App {
	app := moduletest.New(t, `
kind: KeyValueStoreMemory.Store
metadata: { name: store }
---
kind: Lease.Critical
metadata: { name: lease }
store: !ref store
ttl: 1m
invoke: !ref body
`+config, kvstore.Module, kvstorememory.Module, lease.Module)
	app.Body = func(ctx context.Context, inputs *value.Map) (any, error) {
		takes, given := inputs.At("takes").(time.Duration)
		if !given {
			return nil, errors.New("it failed")
		}
		select {
		case <-time.After(takes):
			return "done", nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return app
}

func take(app *moduletest.App, key, holder string, takes time.Duration) string {
	return app.JSON("lease", "key", key, "holder", holder, "inputs", value.MapOf("takes", takes))
}

const acquired = `{"acquired":true,"holder":null}`

func TestOneOfManyParallelCallsGetsTheLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := declare(t, "").Boot()
		assert.Equal(t, 99, moduletest.Parallel(100, func(int) bool { return take(app, "k", "h", time.Second) == `{"acquired":false,"holder":"h"}` }))
		assert.ErrorContains(t, app.Failure("lease", "key", "k"), "it failed")
		assert.JSONEq(t, `{"acquired":true,"holder":null,"result":"done"}`, take(app, "k", "h", 0))
		assert.JSONEq(t, `{"acquired":false}`, take(app, "", "h", 0))
	})
}

func TestOnlyItsHolderCancelsADetachedBody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := declare(t, "detach: true").Boot()
		assert.JSONEq(t, `{"acquired":false,"cancelled":false}`, app.JSON("lease", "op", "cancel", "key", "k"))
		assert.JSONEq(t, acquired, take(app, "k", "ann", time.Hour))
		assert.JSONEq(t, `{"acquired":false,"cancelled":false,"holder":"ann"}`, app.JSON("lease", "op", "cancel", "key", "k", "holder", "bob"))
		assert.JSONEq(t, `{"acquired":false,"cancelled":true,"holder":"ann"}`, app.JSON("lease", "op", "cancel", "key", "k", "holder", "ann"))
		synctest.Wait()
		assert.JSONEq(t, acquired, take(app, "k", "bob", 0))
		assert.NotContains(t, app.Stderr.String(), "ERROR")
	})
}

func TestABodyKeepsItsLeasePastTheTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := declare(t, "detach: true").Boot()
		take(app, "k", "ann", 5*time.Minute)
		time.Sleep(4 * time.Minute)
		assert.JSONEq(t, `{"acquired":false,"holder":"ann"}`, take(app, "k", "bob", 0))
		time.Sleep(time.Minute + time.Second)
		assert.JSONEq(t, acquired, take(app, "k", "bob", 0))
	})
}

func TestAHolderThatLosesItsLeaseStopsAndLeavesItsSuccessorAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := declare(t, "detach: true").Boot()
		take(app, "k", "ann", time.Hour)
		store := moduletest.Instance[kvstore.Store](app, "store")
		record, _, err := store.Get(t.Context(), "lease:lease:k")
		require.NoError(t, err)
		_, err = store.CompareAndDelete(t.Context(), "lease:lease:k", record.Version)
		require.NoError(t, err)
		assert.JSONEq(t, acquired, take(app, "k", "bob", time.Hour))
		time.Sleep(30 * time.Second)
		assert.Contains(t, app.Stderr.String(), "its body was cancelled")
		assert.JSONEq(t, `{"acquired":false,"holder":"bob"}`, take(app, "k", "cy", 0))
		assert.Equal(t, true, app.Call("lease", "op", "cancel", "key", "k").At("cancelled"))
	})
}

func TestABodyThatIsNotAdmittedKeepsNoLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := declare(t, "detach: true")
		app.Host.Limits.CallsInFlight = 3 // Two bodies and a caller.
		app.Boot()
		take(app, "a", "ann", time.Second)
		take(app, "b", "ann", time.Second)
		assert.Equal(t, fault.LimitExceeded, fault.CodeOf(app.Failure("lease", "key", "c")))
		time.Sleep(2 * time.Second)
		assert.JSONEq(t, acquired, take(app, "c", "ann", 0))
	})
}
