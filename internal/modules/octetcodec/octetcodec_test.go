package octetcodec_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/codec"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/octetcodec"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func start(t *testing.T) *moduletest.App {
	return moduletest.New(t, `
kind: OctetCodec.Encoder
metadata: { name: encode }
---
kind: OctetCodec.Decoder
metadata: { name: decode }
`, codec.Module, octetcodec.Module).Boot()
}

func TestBytesPassAndTextDoesNot(t *testing.T) {
	app := start(t)
	assert.Equal(t, []byte{0, 255, 1}, app.Call("decode", "input", app.Pipe("encode", value.StreamOf([]byte{0, 255}, []byte{1}))).At("bytes"))
	assert.Equal(t, []byte{}, app.Call("decode", "input", value.StreamOf()).At("bytes"))
	assert.Equal(t, "ERR_INVALID_INPUT", fault.CodeOf(app.Failure("decode", "input", value.StreamOf("text"))))
}

func TestTheDecoderIsBounded(t *testing.T) {
	app, endless := start(t), moduletest.Repeat(make([]byte, 1<<20), math.MaxInt64)
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(app.Failure("decode", "input", endless.Stream)))
	assert.True(t, endless.Closed.Load())

	endless = moduletest.Repeat(make([]byte, 1<<20), math.MaxInt64)
	_, err := app.Ref("decode").Invoke(expr.WithBudget(t.Context(), expr.NewBudget(1e9, 4<<20)), value.MapOf("input", endless.Stream))
	assert.ErrorContains(t, err, "memory of one call")
	assert.Less(t, endless.Pulled.Load(), int64(8))
}
