package plaintextcodec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/codec"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/plaintextcodec"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func start(t *testing.T) *moduletest.App {
	return moduletest.New(t, `
kind: PlainTextCodec.Encoder
metadata: { name: encode }
---
kind: PlainTextCodec.Decoder
metadata: { name: decode }
`, codec.Module, plaintextcodec.Module).Boot()
}

func TestTheEncoderTakesTextBytesAndDeltas(t *testing.T) {
	app := start(t)
	assert.Equal(t, "abc", app.Text(app.Pipe("encode", value.StreamOf("a", []byte("b"), value.MapOf("type", "finish"), value.MapOf("delta", "c")))))
	_, err := app.Read(app.Pipe("encode", value.StreamOf(value.MapOf("type", "error", "error", value.MapOf("message", "boom")))))
	assert.EqualError(t, err, "boom")
	_, err = app.Read(app.Pipe("encode", value.StreamOf(1.0)))
	assert.Equal(t, "ERR_INVALID_INPUT", fault.CodeOf(err))
}

func TestTheDecoderJoinsCharactersAcrossChunks(t *testing.T) {
	app := start(t)
	assert.Equal(t, "żółw", app.Call("decode", "input", moduletest.Pieces([]byte("\uFEFFżółw"), 1)).Text("text"))
	assert.ErrorContains(t, app.Failure("decode", "input", value.StreamOf([]byte("caf\xe9"))), "not valid UTF-8")
	assert.Equal(t, "ERR_INVALID_INPUT", fault.CodeOf(app.Failure("decode", "input", value.StreamOf(true))))
}
