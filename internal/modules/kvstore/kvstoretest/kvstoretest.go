// Package kvstoretest checks a store against what leases and idempotency keys rely on.
package kvstoretest

import (
	"strconv"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
)

// Run tests one store, or several clients of the same one.
func Run(t *testing.T, stores ...kvstore.Store) {
	t.Helper()
	t.Run("only the current version writes", func(t *testing.T) { versions(t, stores[0]) })
	t.Run("an expired record is absent", func(t *testing.T) { expiry(t, stores[0]) })
	t.Run("parallel writers lose no update", func(t *testing.T) { contention(t, stores) })
}

func record(data string) kvstore.Record { return kvstore.Record{Data: data, Version: uuid.NewString()} }

// outcome returns a function that gives a write's verdict, and fails the test on its error.
func outcome(t *testing.T) func(bool, error) bool {
	return func(won bool, err error) bool {
		t.Helper()
		assert.NoError(t, err)
		return won
	}
}

func versions(t *testing.T, store kvstore.Store) {
	ctx, won, key := t.Context(), outcome(t), uuid.NewString()+` '"é`
	first, second := record(`{"b":"<é>","a":[1,null]}`), record(`"second"`)
	assert.False(t, won(store.CompareAndSet(ctx, key, "", first, time.Minute)))
	assert.True(t, won(store.PutIfAbsent(ctx, key, first, time.Minute)))
	assert.False(t, won(store.PutIfAbsent(ctx, key, second, time.Minute)))
	kept, found, err := store.Get(ctx, key)
	require.NoError(t, err)
	assert.True(t, found)
	assert.Equal(t, first, kept)

	assert.True(t, won(store.CompareAndSet(ctx, key, first.Version, second, time.Minute)))
	assert.False(t, won(store.CompareAndSet(ctx, key, first.Version, record("3"), time.Minute)))
	assert.False(t, won(store.CompareAndDelete(ctx, key, first.Version)))
	assert.True(t, won(store.CompareAndDelete(ctx, key, second.Version)))
	_, found, err = store.Get(ctx, key)
	require.NoError(t, err)
	assert.False(t, found)
}

func expiry(t *testing.T, store kvstore.Store) {
	ctx, won, key := t.Context(), outcome(t), uuid.NewString()
	long, short := record("1"), record("2")
	require.True(t, won(store.PutIfAbsent(ctx, key, long, time.Minute)))
	require.True(t, won(store.CompareAndSet(ctx, key, long.Version, short, 10*time.Millisecond)))
	require.Eventually(t, func() bool {
		_, found, err := store.Get(ctx, key)
		return err == nil && !found
	}, 10*time.Second, 10*time.Millisecond)
	assert.False(t, won(store.CompareAndSet(ctx, key, short.Version, record("3"), time.Minute)))
	assert.False(t, won(store.CompareAndDelete(ctx, key, short.Version)))
	assert.True(t, won(store.PutIfAbsent(ctx, key, record("4"), time.Minute)))
}

func contention(t *testing.T, stores []kvstore.Store) {
	const writers = 24
	ctx, won, key := t.Context(), outcome(t), uuid.NewString()
	assert.Equal(t, 1, moduletest.Parallel(writers, func(i int) bool {
		return won(stores[i%len(stores)].PutIfAbsent(ctx, key, record("0"), time.Minute))
	}))
	moduletest.Parallel(writers, func(i int) bool {
		for store := stores[i%len(stores)]; !t.Failed(); {
			kept, found, err := store.Get(ctx, key)
			assert.True(t, won(found, err))
			count, _ := strconv.Atoi(kept.Data)
			if won(store.CompareAndSet(ctx, key, kept.Version, record(strconv.Itoa(count+1)), time.Minute)) {
				break
			}
		}
		return true
	})
	kept, _, err := stores[0].Get(ctx, key)
	require.NoError(t, err)
	assert.Equal(t, strconv.Itoa(writers), kept.Data)
}
