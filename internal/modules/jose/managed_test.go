package jose_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/jose"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/internal/modules/kvstorememory"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const recordKey = "jose/keyset/tokens"

// slowStore lets all that race read before any writes. It counts reads, and can fail them.
type slowStore struct {
	kernel.Instance
	kvstore.Store
	reads atomic.Int64
	down  atomic.Bool
}

func (s *slowStore) Get(ctx context.Context, key string) (kvstore.Record, bool, error) {
	s.reads.Add(1)
	defer time.Sleep(time.Millisecond)
	if s.down.Load() {
		return kvstore.Record{}, false, errors.New("connection refused")
	}
	return s.Store.Get(ctx, key)
}

// replicas has two key sets, a and b, that share a store as two replicas would, and c with another wrapKey.
func replicas(t *testing.T, algorithm string) (*moduletest.App, *slowStore) {
	store, memory := &slowStore{}, kvstorememory.Module
	memory.Controllers = map[string]kernel.Controller{"Store": func(ctx context.Context, r *kernel.Resource) (kernel.Instance, error) {
		instance, err := kvstorememory.Module.Controllers["Store"](ctx, r)
		store.Instance, store.Store = instance, instance.(kvstore.Store)
		return store, err
	}}
	var resources strings.Builder
	resources.WriteString("kind: KeyValueStoreMemory.Store\nmetadata: { name: store }")
	for name, wrapKey := range map[string]string{"a": "0123456789abcdef", "b": "0123456789abcdef", "c": "fedcba9876543210"} {
		fmt.Fprintf(&resources, `
---
kind: Jose.KeySet
metadata: { name: %[1]s }
algorithm: %[3]s
store: !ref store
name: tokens
wrapKey: %[2]s
rotation: { every: 24h, retireAfter: 1h }
---
kind: Jose.Sign
metadata: { name: %[1]sSign }
keys: !ref %[1]s
expiresIn: 100h
---
kind: Jose.Verify
metadata: { name: %[1]sVerify }
keys: !ref %[1]s
algorithms: [%[3]s]
---
kind: Jose.Rotate
metadata: { name: %[1]sRotate }
keys: !ref %[1]s
---
kind: Jose.PublicKeys
metadata: { name: %[1]sPublish }
keys: !ref %[1]s`, name, wrapKey, algorithm)
	}
	return moduletest.New(t, resources.String(), jose.Module, kvstore.Module, memory).Boot(), store
}

func storedRecord(t *testing.T, store *slowStore) string {
	record, _, err := store.Store.Get(t.Context(), recordKey)
	require.NoError(t, err)
	return record.Data
}

func TestReplicasAgreeOnAFirstKeyThatIsStoredEncrypted(t *testing.T) {
	for _, algorithm := range []string{"ES256", "RS256", "EdDSA", "HS256"} {
		synctest.Test(t, func(t *testing.T) {
			app, store := replicas(t, algorithm)
			var kids [2]string
			assert.Equal(t, 2, moduletest.Parallel(2, func(i int) bool {
				issued := app.Call([]string{"aSign", "bSign"}[i])
				kids[i] = issued.Text("kid")
				return judge(app, []string{"bVerify", "aVerify"}[i], issued.Text("token")) == "valid"
			}))
			assert.Equal(t, kids[0], kids[1])
			assert.Contains(t, storedRecord(t, store), `{"format":1,"current":"`+kids[0])
			assert.NotRegexp(t, `"(d|p|q|k)":`, storedRecord(t, store))
		})
	}
}

func TestRacingRotationsMakeOneKeyAndTheOldOneRetires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, _ := replicas(t, "ES256")
		old := app.Call("aSign")
		assert.JSONEq(t, `{"rotated":false,"currentKid":"`+old.Text("kid")+`","retiredKids":[]}`, app.JSON("bRotate"))

		time.Sleep(24 * time.Hour)
		assert.Equal(t, 1, moduletest.Parallel(6, func(i int) bool {
			return app.Call([]string{"aRotate", "bRotate"}[i%2], "force", i > 3).At("rotated") == true
		}))
		current := app.Call("bSign").Text("kid")
		assert.NotEqual(t, old.Text("kid"), current)
		assert.Len(t, app.Call("aPublish").List("keys"), 2)

		time.Sleep(time.Hour - time.Second)
		assert.Equal(t, "valid", judge(app, "bVerify", old.Text("token")))
		time.Sleep(2 * time.Second)
		assert.Equal(t, "unknownKey", judge(app, "bVerify", old.Text("token")))
		assert.Len(t, app.Call("aPublish").List("keys"), 1)
		assert.JSONEq(t, `{"rotated":false,"currentKid":"`+current+`","retiredKids":["`+old.Text("kid")+`"]}`, app.JSON("aRotate"))
	})
}

func TestAnotherReplicasNewKeyVerifiesAtOnceButMadeUpOnesCauseFewReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, store := replicas(t, "ES256")
		app.Call("bSign")
		app.Call("aRotate", "force", true)
		assert.Equal(t, "valid", judge(app, "bVerify", app.Call("aSign").Text("token")))

		key, before := newECKey(), store.reads.Load()
		assert.Equal(t, 200, moduletest.Parallel(200, func(i int) bool {
			time.Sleep(time.Duration(i) * 5 * time.Millisecond)
			return judge(app, "bVerify", foreignToken("ES256", key, map[string]any{"kid": fmt.Sprint(i)}, jwt.MapClaims{})) == "unknownKey"
		}))
		assert.LessOrEqual(t, store.reads.Load()-before, int64(11))
	})
}

func TestTheWrongWrapKeyChangesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, store := replicas(t, "ES256")
		token, before := app.Call("aSign").Text("token"), storedRecord(t, store)
		for _, err := range []error{app.Failure("cSign"), app.Failure("cRotate", "force", true), app.Failure("cVerify", "token", token)} {
			assert.Equal(t, jose.KeySetUnavailable, fault.CodeOf(err))
			assert.ErrorContains(t, err, "wrapKey")
		}
		assert.Equal(t, before, storedRecord(t, store))
	})
}

func TestARecordOfSomethingElseIsLeftAlone(t *testing.T) {
	for data, want := range map[string]string{`"text"`: "no key set", `{"format":2}`: "format 2", `{"format":1,"current":"x"}`: "current key"} {
		app, store := replicas(t, "ES256")
		_, err := store.PutIfAbsent(t.Context(), recordKey, kvstore.Record{Data: data, Version: "1"}, time.Hour)
		require.NoError(t, err)
		assert.ErrorContains(t, app.Failure("aSign"), want)
		assert.ErrorContains(t, app.Failure("aRotate"), want)
		assert.Equal(t, data, storedRecord(t, store))
	}
}

func TestNoTokenIsJudgedOnceTheStoreHasBeenDownForCacheTtl(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, store := replicas(t, "ES256")
		token := app.Call("aSign").Text("token")
		store.down.Store(true)
		assert.Equal(t, "valid", judge(app, "aVerify", token))
		time.Sleep(30 * time.Second)
		assert.Equal(t, jose.KeySetUnavailable, fault.CodeOf(app.Failure("aVerify", "token", token)))
		store.down.Store(false)
		time.Sleep(time.Second)
		assert.Equal(t, "valid", judge(app, "aVerify", token))
	})
}
