package stream_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/stream"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func start(t *testing.T) *moduletest.App {
	return moduletest.New(t, `
kind: Stream.Of
metadata: { name: of }
items: [a, b]
---
kind: Stream.Collect
metadata: { name: collect }
---
kind: Stream.Chunk
metadata: { name: chunk }
size: 3
`, stream.Module).Boot()
}

func TestACallsItemsWinOverTheDeclaredOnes(t *testing.T) {
	app := start(t)
	collected := func(inputs ...any) string {
		return app.JSON("collect", "input", app.Call("of", inputs...).At("output"))
	}
	assert.JSONEq(t, `{"items":["a","b"]}`, collected())
	assert.JSONEq(t, `{"items":[null,1]}`, collected("items", []any{nil, 1.0}))
	assert.JSONEq(t, `{"items":[]}`, collected("items", []any{}))
}

func TestCollectIsBounded(t *testing.T) {
	app, endless := start(t), moduletest.Repeat(make([]byte, 1<<20), math.MaxInt64)
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(app.Failure("collect", "input", endless.Stream)))
	assert.True(t, endless.Closed.Load())
	assert.Equal(t, "ERR_INVALID_INPUT", fault.CodeOf(app.Failure("collect", "input", "text")))
}

func TestExactlyTheFinalPieceIsLast(t *testing.T) {
	app := start(t)
	pieces := func(input *moduletest.Source, inputs ...any) (described []string) {
		items, err := app.Items(app.Pipe("chunk", input.Stream, inputs...))
		require.NoError(t, err)
		for _, item := range items {
			described = append(described, fmt.Sprintf("%s %d %d %d %t", item.(*value.Map).Values()...))
		}
		return described
	}
	assert.Equal(t, []string{"abc 0 3 0 false", "de 3 2 1 true"}, pieces(moduletest.Feed("a", []byte("bcde"))))
	assert.Equal(t, []string{"ab 0 2 0 false", "cd 2 2 1 true"}, pieces(moduletest.Feed("abcd", ""), "size", 2.0))
	assert.Empty(t, pieces(moduletest.Feed("")))
}

func TestAFailedSourceHasNoLastPiece(t *testing.T) {
	app := start(t)
	for failure, message := range map[any]string{errors.New("cut off"): "cut off", 1.0: "expected bytes"} {
		items, err := app.Items(app.Pipe("chunk", moduletest.Feed("abc", failure, "def").Stream))
		assert.ErrorContains(t, err, message)
		require.Len(t, items, 1)
		assert.Equal(t, false, items[0].(*value.Map).At("last"))
	}
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(app.Failure("chunk", "input", value.StreamOf(), "size", 1e12)))
}
