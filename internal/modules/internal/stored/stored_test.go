package stored_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/stored"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestValuesComeBackWithTheirTypes(t *testing.T) {
	for _, v := range []any{
		nil, true, "text", 1.5, 2.0, 1e18, math.Inf(-1), int64(2), int64(math.MinInt64), uint64(math.MaxUint64),
		[]byte{0, 255}, time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC), 90 * time.Second, []any{int64(1), []any{}},
	} {
		text, err := stored.Encode(v)
		require.NoError(t, err)
		decoded, err := stored.Decode(t.Context(), text)
		require.NoError(t, err)
		assert.Equal(t, v, decoded, text)
	}
}

func TestAUsersMapIsNeverTakenForATag(t *testing.T) {
	for _, v := range []*value.Map{
		value.MapOf("$bigint", "5"), value.MapOf("$bytes", int64(5)), value.MapOf("$map", value.MapOf("$uint", "x")), value.MapOf("$ref", "a"),
	} {
		text, err := stored.Encode(v)
		require.NoError(t, err)
		decoded, err := stored.Decode(t.Context(), text)
		require.NoError(t, err)
		assert.True(t, value.Equal(v, decoded), text)
	}
}

func TestTheTextIsTelosWithoutStreams(t *testing.T) {
	text, err := stored.Encode(value.MapOf("z", int64(7), "a", value.StreamOf()))
	require.NoError(t, err)
	assert.JSONEq(t, `{"z":{"$bigint":"7"},"a":null}`, text)
}
