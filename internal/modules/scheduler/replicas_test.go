package scheduler_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/idempotency"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/internal/modules/kvstorememory"
	"github.com/telo-operator/telo-operator/internal/modules/lease"
	"github.com/telo-operator/telo-operator/internal/modules/scheduler"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// lagging is the clock of a replica that is behind.
type lagging struct{ by time.Duration }

func (l lagging) Now() time.Time { return time.Now().Add(-l.by) }

func (lagging) Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// oneStore is the memory store, with one instance for all the applications that import it.
func oneStore() kernel.Module {
	type shared struct {
		kernel.NoInit
		kvstore.Store
	}
	var first kvstore.Store
	module := kvstorememory.Module
	module.Controllers = map[string]kernel.Controller{"Store": func(ctx context.Context, r *kernel.Resource) (kernel.Instance, error) {
		if first != nil {
			return shared{Store: first}, nil
		}
		instance, err := kvstorememory.Module.Controllers["Store"](ctx, r)
		first, _ = instance.(kvstore.Store)
		return instance, err
	}}
	return module
}

func TestTheRecipesRunEachTickOnceAmongReplicas(t *testing.T) {
	for name, recipe := range map[string]string{
		"a lease": `inputs: { key: report, inputs: { at: !cel tick } }
invoke: { kind: Lease.Critical, store: !ref store, ttl: 1s, invoke: !ref body }`,
		"a detached lease": `inputs: { key: report, inputs: { at: !cel tick } }
invoke: { kind: Lease.Critical, store: !ref store, ttl: 1h, detach: true, invoke: !ref body }`,
		"a key": `inputs: { key: "report:${{ tick }}", inputs: { at: !cel tick } }
invoke: { kind: Idempotency.Once, store: !ref store, claimTtl: 30s, ttl: 1h, invoke: !ref body }`,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var (
					mu   sync.Mutex
					runs []string
				)
				store := oneStore()
				for _, lag := range []time.Duration{0, 0, 3 * time.Second, 90 * time.Second} {
					app := moduletest.New(t, "kind: KeyValueStoreMemory.Store\nmetadata: { name: store }\n---\n"+
						"kind: Scheduler.Cron\nmetadata: { name: schedule }\ncron: '1-3 * * * *'\n"+recipe,
						scheduler.Module, kvstore.Module, store, lease.Module, idempotency.Module)
					app.Host.Clock = lagging{lag}
					app.Body = func(_ context.Context, inputs *value.Map) (any, error) {
						mu.Lock()
						defer mu.Unlock()
						runs = append(runs, inputs.Text("at"))
						return nil, nil
					}
					run(t, app)
				}
				time.Sleep(10 * time.Minute)
				synctest.Wait()
				assert.Equal(t, []string{"2000-01-01T00:01:00.000Z", "2000-01-01T00:02:00.000Z", "2000-01-01T00:03:00.000Z"}, runs)
			})
		})
	}
}
