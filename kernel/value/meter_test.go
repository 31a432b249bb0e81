package value_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

var errFull = errors.New("full")

func chargeUpTo(limit int64, charged *int64) value.Charge {
	return func(bytes int64) error {
		*charged += bytes
		if *charged > limit {
			return errFull
		}
		return nil
	}
}

func liveBytes() int64 {
	var stats runtime.MemStats
	// The second collection empties the pools.
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestParsingChargesAboutWhatTheValueTakes(t *testing.T) {
	for _, item := range []string{`{}`, `[]`, `#.5`, `null`, `"same"`, `"text #"`, `{"a":#,"b":true}`, `{"key #":null}`, `[[[#]]]`} {
		items := make([]string, 50_000)
		for i := range items {
			items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
		}
		text := []byte("[" + strings.Join(items, ",") + "]")

		var charged int64
		before := liveBytes()
		parsed, err := value.ParseJSONCharged(text, chargeUpTo(1<<30, &charged))
		require.NoError(t, err)
		assert.InEpsilon(t, liveBytes()-before, charged, 0.3, item)
		runtime.KeepAlive(parsed)

		charged = 0
		_, err = value.ParseJSONCharged(text, chargeUpTo(100<<10, &charged))
		require.ErrorIs(t, err, errFull, item)
		assert.Less(t, charged, int64(120<<10), item)
	}
}

func TestWritingChargesForTheTextAsItGrows(t *testing.T) {
	row := slices.Repeat([]any{1.0}, 1000)
	table := slices.Repeat([]any{row}, 1000)
	var charged int64
	text, err := value.AppendJSONCharged(nil, table, chargeUpTo(1<<30, &charged))
	require.NoError(t, err)
	assert.Equal(t, int64(len(text)), charged)

	charged = 0
	_, err = value.AppendJSONCharged(nil, table, chargeUpTo(100<<10, &charged))
	require.ErrorIs(t, err, errFull)
	assert.Less(t, charged, int64(120<<10))
}
