package kvstore_test

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/internal/modules/kvstorememory"
)

// forgetful carries out its first replacement, and loses the answer.
type forgetful struct {
	kvstore.Store
	lost bool
}

func (f *forgetful) CompareAndSet(ctx context.Context, key, expected string, record kvstore.Record, ttl time.Duration) (bool, error) {
	held, err := f.Store.CompareAndSet(ctx, key, expected, record, ttl)
	if !f.lost {
		f.lost = true
		return false, io.ErrUnexpectedEOF
	}
	return held, err
}

func TestAClaimOutlivesARenewalWhoseAnswerWasLost(t *testing.T) {
	app := moduletest.New(t, "kind: KeyValueStoreMemory.Store\nmetadata: { name: store }", kvstore.Module, kvstorememory.Module).Boot()
	store := &forgetful{Store: moduletest.Instance[kvstore.Store](app, "store")}
	claim, _, err := kvstore.Take(t.Context(), store, "k", "me", time.Minute)
	require.NoError(t, err)
	_, err = claim.Renew(t.Context())
	require.Error(t, err)
	held, err := claim.Settle(t.Context(), int64(7), time.Minute)
	require.NoError(t, err)
	assert.True(t, held)

	claim, occupant, err := kvstore.Take(t.Context(), store, "k", "you", time.Minute)
	require.NoError(t, err)
	assert.Nil(t, claim)
	assert.Equal(t, kvstore.Occupant{Holder: "me", Settled: true, Result: int64(7)}, occupant)
}
