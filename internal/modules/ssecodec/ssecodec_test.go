package ssecodec_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/codec"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/ssecodec"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func start(t *testing.T) *moduletest.App {
	return moduletest.New(t, `
kind: SseCodec.Encoder
metadata: { name: encode }
`, codec.Module, ssecodec.Module).Boot()
}

func TestEvents(t *testing.T) {
	app := start(t)
	for expected, item := range map[string]any{
		"event: message\ndata: \"a\\n\\nevent: b\"\n\n":  "a\n\nevent: b",
		"id: 7\nevent: tick\ndata: {\"n\":1}\n\n":        value.MapOf("n", 1.0, "id", 7.0, "type", "tick"),
		"event: message\ndata: {\"b\":\"+/8=\"}\n\n":     value.MapOf("b", []byte{0xfb, 0xff}),
		"id: a:b\nevent: message\ndata: {}\n\n":          value.MapOf("id", "a:b"),
		"event: error\ndata: {\"message\":\"boom\"}\n\n": errors.New("boom"),
	} {
		assert.Equal(t, expected, app.Text(app.Pipe("encode", moduletest.Feed(item).Stream)))
	}
}

func TestAnItemThatCannotBeOneEventEndsTheStream(t *testing.T) {
	app := start(t)
	for _, item := range []any{
		value.MapOf("type", "a\ndata: b"), value.MapOf("id", "1\rretry: 0"), value.MapOf("id", math.NaN()), value.MapOf("type", 1.0), 1.0,
	} {
		assert.Regexp(t, `^event: error\ndata: [^\r\n]+\n\n$`, app.Text(app.Pipe("encode", value.StreamOf(item, "more"))))
	}
}

func startPinned(t *testing.T) *moduletest.App {
	app := moduletest.New(t, `
kind: SseCodec.Encoder
metadata: { name: encode }
---
kind: SseCodec.Decoder
metadata: { name: decode }
`, codec.Module, ssecodec.Module)
	app.Pin("sse-codec", "0.15.0")
	return app.Boot()
}

func TestFrames(t *testing.T) {
	app := startPinned(t)
	for expected, item := range map[string]any{
		"data: \"-_8\"\n\n":   value.MapOf("data", []byte{0xfb, 0xff}),
		"data: \"a\\nb\"\n\n": value.MapOf("data", "a\nb"),
		"id: 7\nevent: tick\nretry: 0\ndata: {\"type\":1}\n\n":                  value.MapOf("data", value.MapOf("type", 1.0), "retry", 0.0, "event", "tick", "id", int64(7)),
		"event: error\ndata: {\"message\":\"boom\"}\n\n":                        errors.New("boom"),
		"event: error\ndata: {\"message\":\"gone\",\"code\":\"NOT_FOUND\"}\n\n": fault.Throw("NOT_FOUND", "gone"),
	} {
		assert.Equal(t, expected, app.Text(app.Pipe("encode", moduletest.Feed(item).Stream)))
	}
	for _, item := range []any{
		"text", value.MapOf("type", "tick"), value.MapOf("data", 1.0, "type", "tick"), value.MapOf("data", 1.0, "event", "a\ndata: b"),
		value.MapOf("data", 1.0, "event", ""), value.MapOf("data", 1.0, "id", "1\r"), value.MapOf("data", 1.0, "id", 1.5), value.MapOf("data", 1.0, "retry", -1.0),
	} {
		assert.Regexp(t, `^event: error\ndata: [^\r\n]+"code":"ERR_INVALID_INPUT"}\n\n$`, app.Text(app.Pipe("encode", value.StreamOf(item, "more"))))
	}
}

func records(app *moduletest.App, input *value.Stream) *value.Stream {
	return moduletest.Stream(app.Call("decode", "input", input), "records")
}

func TestDecodingDoesNotDependOnChunksOrLineBreaks(t *testing.T) {
	app := startPinned(t)
	const wire = "\ufeffdata: é\ndata\ndata:  b\n\n: ping\n\nid: 4\nevent: unsent\n\nevent: tick\nretry: 50\nretry: x\nother: 1\ndata:{}\n\ndata: [DONE]"
	expected := []any{
		value.MapOf("event", "message", "data", "é\n\n b"),
		value.MapOf("event", "tick", "data", "{}", "id", "4", "retry", int64(50)),
		value.MapOf("event", "message", "data", "[DONE]", "id", "4"),
	}
	for _, lineBreak := range []string{"\n", "\r\n", "\r"} {
		for size := 1; size <= len(wire); size++ {
			items, err := app.Items(records(app, moduletest.Pieces([]byte(strings.ReplaceAll(wire, "\n", lineBreak)), size)))
			require.NoError(t, err)
			require.True(t, value.Equal(expected, items), "%q in pieces of %d: %v", lineBreak, size, items)
		}
	}
}

func TestDecodingRefusesWhatIsNoEventStream(t *testing.T) {
	app := startPinned(t)
	for _, item := range []any{1.0, "data: \xff\n\n", strings.Repeat("x", 2<<20)} {
		_, err := app.Items(records(app, value.StreamOf(item)))
		assert.Equal(t, "ERR_INVALID_INPUT", fault.CodeOf(err))
	}
	items, err := app.Items(records(app, moduletest.Feed("data: whole\r\rdata: cu", errors.New("cut off")).Stream))
	assert.Len(t, items, 1)
	assert.ErrorContains(t, err, "cut off")
}
