package kvstorememory_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore/kvstoretest"
	"github.com/telo-operator/telo-operator/internal/modules/kvstorememory"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

func open(t *testing.T, config string, storeBytes int64) kvstore.Store {
	app := moduletest.New(t, "kind: KeyValueStoreMemory.Store\nmetadata: { name: store }\n"+config, kvstore.Module, kvstorememory.Module)
	app.Host.Limits.StoreBytes = storeBytes
	return moduletest.Instance[kvstore.Store](app.Boot(), "store")
}

func TestContract(t *testing.T) { kvstoretest.Run(t, open(t, "", 0)) }

func TestAFullStoreRefusesUntilARecordExpires(t *testing.T) {
	for code, limits := range map[string]struct {
		config string
		bytes  int64
	}{"ERR_STORE_FULL": {config: "maxEntries: 2"}, fault.LimitExceeded: {bytes: 3000}} {
		synctest.Test(t, func(t *testing.T) {
			store := open(t, limits.config, limits.bytes)
			put := func(key string, ttl time.Duration) error {
				_, err := store.PutIfAbsent(t.Context(), key, kvstore.Record{Data: strings.Repeat("1", 1000), Version: key}, ttl)
				return err
			}
			require.NoError(t, put("long", time.Hour))
			require.NoError(t, put("short", time.Minute))
			assert.Equal(t, code, fault.CodeOf(put("third", time.Hour)))
			time.Sleep(time.Minute)
			require.NoError(t, put("third", time.Hour))
			_, found, err := store.Get(t.Context(), "long")
			require.NoError(t, err)
			assert.True(t, found)
		})
	}
}
