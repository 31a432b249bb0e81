package ssecodec_test

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/kernel/value"
	"github.com/telo-operator/telo-operator/modules/codec"
	"github.com/telo-operator/telo-operator/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/modules/ssecodec"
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
