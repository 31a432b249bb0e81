package schema

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// FuzzEntry (V6) gives each body a good checksum, which would otherwise stop everything at the door.
func FuzzEntry(f *testing.F) {
	const key = "key"
	g := generator{Rand: rand.New(rand.NewPCG(8, 1))}
	f.Add(encodeEntry(key, validatorOf(f, orderSchema))[headerSize:])
	var values []any
	for range 20 {
		s, err := New(g.document(), nil)
		require.NoError(f, err)
		f.Add(encodeEntry(key, baked(f, s))[headerSize:])
		values = append(values, g.value(3))
	}
	values = []any{values, value.MapOf("a", values[:3], "b", 1.5, "c", "a"), parse(f, orderValue), "ab", 2.0}

	f.Fuzz(func(t *testing.T, body []byte) {
		require.Nil(t, decodeEntry(key, body))
		validator := decodeEntry(key, append(header(key, body), body...))
		if validator == nil {
			return
		}
		require.NotNil(t, decodeEntry(key, encodeEntry(key, validator)))
		s := &Schema{numeric: true}
		s.adopted.Store(validator)
		for _, v := range values {
			_, _ = s.Accept(v, nil)
			_, _ = s.Filter(s.Normalize(v), nil)
		}
	})
}
