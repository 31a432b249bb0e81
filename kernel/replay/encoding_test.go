package replay_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/replay"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestValuesComeBackWithTheirTypes(t *testing.T) {
	address, err := value.AsURL("postgres://app@db.example:5432/orders")
	require.NoError(t, err)
	for _, v := range []any{
		nil, true, "", "é\x00<", "\xff", 1.0, 0.1, 1e300, float64(1 << 60), math.Inf(-1), int64(math.MinInt64), uint64(math.MaxUint64), []byte{0, 255},
		time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC), -90 * time.Minute, address, []any{}, []any{int64(1), []any{nil}},
		value.MapOf("z", int64(1), "a", value.MapOf("$telo", "int", "value", "1")),
	} {
		text, err := replay.Encode(value.MapOf("value", v))
		require.NoError(t, err)
		fields, err := replay.Decode(t.Context(), text)
		require.NoError(t, err)
		assert.IsType(t, v, fields.At("value"), text)
		assert.True(t, value.Equal(v, fields.At("value")), text)
		again, err := replay.Encode(fields)
		require.NoError(t, err)
		assert.Equal(t, text, again)
	}
}

func TestWhatCannotBeReadIsRefused(t *testing.T) {
	for _, text := range []string{"", "[]", `{"value":1}`, `{"v":2}`, `{"v":[]}`, `{"v":1,"a":{"$telo":"decimal","value":"1"}}`, `{"v":1,"a":{"$telo":"int","value":"x"}}`} {
		_, err := replay.Decode(t.Context(), text)
		assert.Equal(t, replay.Undecodable, fault.CodeOf(err), text)
	}
}
