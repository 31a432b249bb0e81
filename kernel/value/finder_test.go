package value_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestAFinderAgreesWithGetOnMapsThatShareAndOutgrowTheirKeys(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	anyKey := func() string { return string(rune('a' + random.IntN(16))) }
	finders := map[string]*value.Finder{}
	maps := []*value.Map{nil, value.NewMap(16), value.MapOf("a", 0.0, "b", 1.0)}
	for i := range 20_000 {
		m := maps[random.IntN(len(maps))]
		switch random.IntN(40) {
		case 0:
			maps = append(maps, m.With(anyKey(), float64(i)))
		case 1:
			maps = append(maps, m.Fill(make([]any, m.Len())...))
		case 2:
			maps = append(maps, m.Without(anyKey()))
		case 3:
			if m != nil {
				m.Set(anyKey(), float64(i))
			}
		}
		key := anyKey()
		if finders[key] == nil {
			finders[key] = new(value.Finder)
		}
		want, wanted := m.Get(key)
		got, found := finders[key].Get(m, key)
		require.Equal(t, wanted, found)
		require.Equal(t, want, got)
	}
}

func TestDoubleKeepsEveryBit(t *testing.T) {
	for _, n := range []float64{0, math.Copysign(0, -1), 0.5, 1, 254.5, 255, 256, -1, 1e300, math.Inf(1), math.NaN()} {
		boxed, isDouble := value.Double(n).(float64)
		require.True(t, isDouble, n)
		assert.Equal(t, math.Float64bits(n), math.Float64bits(boxed), n)
	}
}
