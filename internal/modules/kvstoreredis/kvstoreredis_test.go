package kvstoreredis_test

import (
	"context"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/idempotency"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore/kvstoretest"
	"github.com/telo-operator/telo-operator/internal/modules/kvstoreredis"
	"github.com/telo-operator/telo-operator/internal/modules/lease"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func serverURL(t *testing.T) string {
	address := os.Getenv("TELO_TEST_REDIS_URL")
	if address == "" {
		t.Skip("TELO_TEST_REDIS_URL is not set")
	}
	return address
}

func replica(t *testing.T, address string) *moduletest.App {
	return moduletest.New(t, `
kind: KeyValueStoreRedis.Store
metadata: { name: store }
url: "`+address+`"
---
kind: Idempotency.Once
metadata: { name: once }
store: !ref store
claimTtl: 1m
ttl: 1m
invoke: !ref body
---
kind: Lease.Critical
metadata: { name: lease }
store: !ref store
ttl: 1m
invoke: !ref body
`, kvstore.Module, kvstoreredis.Module, idempotency.Module, lease.Module)
}

func TestContract(t *testing.T) {
	open := func() kvstore.Store {
		return moduletest.Instance[kvstore.Store](replica(t, serverURL(t)).Boot(), "store")
	}
	kvstoretest.Run(t, open(), open())
}

func TestContractInARedisCluster(t *testing.T) {
	address := os.Getenv("TELO_TEST_REDIS_CLUSTER_URL")
	if address == "" {
		t.Skip("TELO_TEST_REDIS_CLUSTER_URL is not set")
	}
	open := func() kvstore.Store { return moduletest.Instance[kvstore.Store](replica(t, address).Boot(), "store") }
	kvstoretest.Run(t, open(), open())
}

func TestReplicasShareTheirClaims(t *testing.T) {
	var runs, inside, overlaps atomic.Int64
	replicas := []*moduletest.App{replica(t, serverURL(t)).Boot(), replica(t, serverURL(t)).Boot()}
	for _, app := range replicas {
		app.Body = func(context.Context, *value.Map) (any, error) {
			overlaps.Add(inside.Add(1) - 1)
			defer inside.Add(-1)
			time.Sleep(time.Millisecond)
			return runs.Add(1), nil
		}
	}
	key := uuid.NewString()
	assert.Equal(t, 1, moduletest.Parallel(100, func(i int) bool { return replicas[i%2].Call("once", "key", key).At("executed") == true }))
	assert.Equal(t, int64(1), replicas[0].Call("once", "key", key).At("result"))
	assert.Positive(t, moduletest.Parallel(200, func(i int) bool { return replicas[i%2].Call("lease", "key", key).At("acquired") == true }))
	assert.Zero(t, overlaps.Load())
}

func TestAServerThatIsDownIsTheRootCauseUntilItIsUp(t *testing.T) {
	app := replica(t, serverURL(t))
	outage := app.Outage()
	outage.Set(true)
	booting := app.App()
	assert.ErrorContains(t, booting.Init(t.Context()), "cannot connect to Redis")
	outage.Set(false)
	assert.NoError(t, booting.Init(t.Context()))
}

func TestABadURLIsNotQuoted(t *testing.T) {
	err := replica(t, "redis://:hunter2%zz@db").Run()
	assert.ErrorContains(t, err, "invalid Redis url")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestTLSChecksTheCertificate(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	assert.ErrorContains(t, replica(t, "rediss://"+server.Listener.Addr().String()).Run(), "certificate")
}
