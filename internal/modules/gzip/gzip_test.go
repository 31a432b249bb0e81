package gzip_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/codec"
	"github.com/telo-operator/telo-operator/internal/modules/gzip"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func start(t *testing.T) *moduletest.App {
	return moduletest.New(t, `
kind: Gzip.Encoder
metadata: { name: encode }
---
kind: Gzip.Decoder
metadata: { name: decode }
`, codec.Module, gzip.Module).Boot()
}

func pack(app *moduletest.App, text string) string {
	return app.Text(app.Pipe("encode", moduletest.Pieces([]byte(text), 5000)))
}

func unpack(app *moduletest.App, packed string) (string, error) {
	return app.Read(app.Pipe("decode", moduletest.Pieces([]byte(packed), 7)))
}

func TestWhatDecodes(t *testing.T) {
	app, long := start(t), strings.Repeat("0123456789", 20_000)
	// This is what gzip -n makes of "hi".
	const foreign = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\xcb\xc8\x04\x00\xac\x2a\x93\xd8\x02\x00\x00\x00"
	for packed, expected := range map[string]string{
		foreign: "hi", pack(app, ""): "", pack(app, long): long, pack(app, "a") + pack(app, "b") + "\x00\x00\x00": "ab",
	} {
		text, err := unpack(app, packed)
		require.NoError(t, err)
		assert.Equal(t, expected, text)
	}
}

func TestDamageIsNeverTakenForTheEnd(t *testing.T) {
	app := start(t)
	packed := pack(app, "some text")
	for length := range len(packed) {
		_, err := unpack(app, packed[:length])
		assert.Error(t, err, length)
	}
	_, err := unpack(app, packed[:len(packed)-8]+"XXXX"+packed[len(packed)-4:])
	assert.ErrorContains(t, err, "checksum")
	_, err = unpack(app, "this is not compressed")
	assert.ErrorContains(t, err, "invalid header")
}

func TestTheSourcesFailureIsPassedOn(t *testing.T) {
	app := start(t)
	for _, name := range []string{"encode", "decode"} {
		_, err := app.Read(app.Pipe(name, moduletest.Feed([]byte("\x1f\x8b"), fault.Throw("GONE", "gone")).Stream))
		assert.Equal(t, "GONE", fault.CodeOf(err))
		_, err = app.Read(app.Pipe(name, value.StreamOf("text")))
		assert.Equal(t, "ERR_INVALID_INPUT", fault.CodeOf(err))
	}
}
