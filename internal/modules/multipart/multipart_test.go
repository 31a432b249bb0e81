package multipart_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/multipart"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	contentType = "multipart/form-data; Boundary=--=_b"
	body        = "preamble\r\n----=_b\r\nContent-Disposition: form-data; filename=\"x; name=y\"; name=a b\r\nContent-Type: text/plain\r\n\r\none\r\n" +
		"\r\n----=_b\r\n\r\ntwo\r\n----=_b--"
)

func start(t *testing.T) *moduletest.App {
	return moduletest.New(t, `
kind: Multipart.Encoder
metadata: { name: encode }
---
kind: Multipart.Decoder
metadata: { name: decode }
---
kind: Multipart.Reader
metadata: { name: read }
`, multipart.Module).Boot()
}

func parts(app *moduletest.App, body string) *value.Stream {
	return moduletest.Stream(app.Call("read", "input", moduletest.Pieces([]byte(body), 3), "contentType", contentType), "parts")
}

func TestTheWireFormat(t *testing.T) {
	app := start(t)
	encoded := app.Call("encode", "subtype", "related", "boundary", "B=1", "parts", []any{
		value.MapOf("content", "a", "name", `q"`, "filename", "f\r\nX: y", "contentType", "a/b", "headers", value.MapOf("content-type", "c/d")),
		value.MapOf("content", value.StreamOf([]byte("b"), "c")),
	})
	assert.Equal(t, `multipart/related; boundary="B=1"`, encoded.Text("contentType"))
	assert.Equal(t, "--B=1\r\nContent-Disposition: form-data; name=\"q\\\"\"; filename=\"f%0D%0AX: y\"\r\ncontent-type: c/d\r\n\r\na\r\n"+
		"--B=1\r\n\r\nbc\r\n--B=1--\r\n", app.Text(moduletest.Stream(encoded, "output")))
}

func TestTextCannotAddHeadersOrParts(t *testing.T) {
	app, unread := start(t), moduletest.Feed()
	for _, part := range []*value.Map{
		value.MapOf("content", "", "contentType", "a/b\r\nX: y"),
		value.MapOf("content", "", "headers", value.MapOf("X: y\r\nZ", "")),
		value.MapOf("content", "\r\n--edge\r\n"),
	} {
		assert.Error(t, app.Failure("encode", "boundary", "edge", "parts", []any{part, value.MapOf("content", unread.Stream)}))
	}
	assert.True(t, unread.Closed.Load())
	assert.ErrorContains(t, app.Failure("encode", "subtype", "a\r\nX: y", "parts", []any{value.MapOf("content", "")}), "subtype")
	for size := 1; size < 20; size++ {
		content := moduletest.Pieces([]byte("some more text\r\n--edge\r\n"), size)
		_, err := app.Read(moduletest.Stream(app.Call("encode", "boundary", "edge", "parts", []any{value.MapOf("content", content)}), "output"))
		assert.ErrorContains(t, err, "occurs inside a part", size)
	}
}

func TestDecoding(t *testing.T) {
	app := start(t)
	for _, lineBreak := range []string{"\r\n", "\n"} {
		input := value.StreamOf(strings.ReplaceAll(body, "\r\n", lineBreak))
		decoded := app.Call("decode", "input", input, "contentType", contentType).List("parts")
		require.Len(t, decoded, 2)
		first := decoded[0].(*value.Map)
		assert.Equal(t, []any{[]byte("one" + lineBreak), "text/plain", "a b", "x; name=y"}, first.Without("headers").Values())
		assert.Equal(t, []string{"content-disposition", "content-type"}, first.Map("headers").Keys())
		assert.Equal(t, []string{"content", "headers"}, decoded[1].(*value.Map).Keys())
	}
	assert.ErrorContains(t, app.Failure("decode", "input", value.StreamOf(body), "contentType", contentType, "maxPartBytes", 50.0), "maxPartBytes")
	assert.ErrorContains(t, app.Failure("decode", "input", value.StreamOf(body), "contentType", "text/plain"), "declares no boundary")
	assert.ErrorContains(t, app.Failure("decode", "input", value.StreamOf(body), "contentType", "a/b; boundary=c"), "does not occur")
}

func TestABodyCutAnywhereIsAnError(t *testing.T) {
	app := start(t)
	for length := range len(body) {
		assert.ErrorContains(t, app.Failure("decode", "input", value.StreamOf(body[:length]), "contentType", contentType), "truncated", length)
		_, err := app.Items(parts(app, body[:length]))
		assert.ErrorContains(t, err, "truncated", length)
	}
}

func TestGoingOnSkipsTheRestOfAPart(t *testing.T) {
	app := start(t)
	all := parts(app, body)
	next := func() *value.Stream {
		part, err := all.Next(t.Context())
		require.NoError(t, err)
		return moduletest.Stream(part.(*value.Map), "content")
	}
	first, second := next(), next()
	_, err := app.Read(first)
	assert.ErrorContains(t, err, "was skipped")
	assert.Equal(t, "two", app.Text(second))
	_, err = all.Next(t.Context())
	assert.ErrorIs(t, err, io.EOF)
}

func TestHeadersAreBounded(t *testing.T) {
	app := start(t)
	_, err := app.Items(parts(app, "----=_b\r\nX: "+strings.Repeat("y", 100_000)))
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
}

const form = "--b\r\nContent-Disposition: form-data; name=a\r\n\r\nhello\r\n--b\r\nContent-Disposition: form-data; name=file\r\n\r\n0123456789\r\n--b--\r\n"

func startPinned(t *testing.T) *moduletest.App {
	app := moduletest.New(t, `
kind: Multipart.Decoder
metadata: { name: decode }
---
kind: Multipart.Reader
metadata: { name: read }
---
kind: Multipart.ReadPart
metadata: { name: one }
`, multipart.Module)
	app.Pin("multipart", "0.4.0")
	return app.Boot()
}

// refusal returns a thrown error as its code and its data.
func refusal(err error) string {
	if err == nil || !fault.From(err).Thrown {
		return ""
	}
	data, _ := value.AppendJSON(nil, fault.From(err).Data)
	return fault.CodeOf(err) + " " + string(data)
}

func TestRefusalsHaveCodes(t *testing.T) {
	app := startPinned(t)
	const limit, malformed = "ERR_MULTIPART_LIMIT_EXCEEDED ", "ERR_MULTIPART_MALFORMED "
	for _, c := range []struct {
		body   string
		inputs []any
		want   string
	}{
		{form, []any{"maxPartBytes", 10.0, "maxParts", 2.0, "maxTotalBytes", float64(len(form))}, ""},
		{form, []any{"maxPartBytes", 9.0}, limit + `{"limit":"maxPartBytes","max":9,"part":1,"name":"file"}`},
		{form, []any{"maxParts", 1.0}, limit + `{"limit":"maxParts","max":1,"part":1}`},
		{form, []any{"maxTotalBytes", 60.0}, limit + `{"limit":"maxTotalBytes","max":60}`},
		{strings.Repeat("--b\r\n\r\n\r\n", 1001) + "--b--", nil, limit + `{"limit":"maxParts","max":1000,"part":1000}`},
		{form, []any{"contentType", "multipart/form-data"}, malformed + `{"reason":"boundary-missing"}`},
		{form[:50], nil, malformed + `{"reason":"truncated"}`},
		{"--b\r\nno colon\r\n\r\n\r\n--b--", nil, malformed + `{"reason":"header-malformed"}`},
		{"--b\r\nX: " + strings.Repeat("y", 100_000), nil, malformed + `{"reason":"header-too-large"}`},
	} {
		inputs := func() []any {
			return append([]any{"input", moduletest.Pieces([]byte(c.body), 7), "contentType", "multipart/form-data; boundary=b"}, c.inputs...)
		}
		_, err := app.Try("decode", inputs()...)
		assert.Equal(t, c.want, refusal(err))
		assert.Equal(t, c.want == "", err == nil, err)

		read, err := app.Try("read", inputs()...)
		if err == nil {
			_, err = app.Items(moduletest.Stream(read, "parts"))
		}
		assert.Equal(t, c.want, refusal(err))
	}
}

func TestWithoutAPinOnlyTheLimitsThatWereAddedHaveCodes(t *testing.T) {
	app := start(t)
	failure := func(inputs ...any) string {
		return refusal(app.Failure("decode", append([]any{"input", value.StreamOf(form), "contentType", "a/b; boundary=b"}, inputs...)...))
	}
	assert.Empty(t, failure("maxPartBytes", 20.0))
	assert.Empty(t, failure("contentType", "a/b"))
	assert.Contains(t, failure("maxParts", 1.0), "ERR_MULTIPART_LIMIT_EXCEEDED")
}

func TestOnePartIsReadAndTheRestIsNot(t *testing.T) {
	app := startPinned(t)
	source := moduletest.Feed(form[:len(form)-4], "\r\n", errors.New("read too far"))
	part := app.Call("one", "input", source.Stream, "contentType", "a/b; boundary=b", "name", "file")
	assert.False(t, source.Closed.Load())
	assert.Equal(t, "0123456789", app.Text(moduletest.Stream(part, "content")))
	assert.True(t, source.Closed.Load())

	source = moduletest.Feed(form)
	err := app.Failure("one", "input", source.Stream, "contentType", "a/b; boundary=b", "name", "other")
	assert.Equal(t, `ERR_MULTIPART_PART_MISSING {"name":"other"}`, refusal(err))
	assert.True(t, source.Closed.Load())
}
