package httpserver_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

const octets = "application/octet-stream"

// streaming serves the stream that output makes of the request's body.
func streaming(t *testing.T, output func(body *value.Stream) *value.Stream) *site {
	t.Helper()
	s := withRoutes(t, "contentTypeParsers: [{ contentType: application/octet-stream, stream: true }]", `
  - request: { method: POST, path: /, schema: { body: { x-telo-type: Telo.Stream } } }
    handler: !ref probe
    inputs: { body: !cel request.body }
    returns: [{ status: 200, mode: stream, content: { text/event-stream: { encoder: { kind: Probe.Encoder } } } }]
`)
	s.handle = func(_ context.Context, inputs *value.Map) (any, error) {
		body, _ := inputs.At("body").(*value.Stream)
		return value.MapOf("output", output(body)), nil
	}
	return s.start()
}

func TestAStreamFlowsBothWaysAtOnce(t *testing.T) {
	s := streaming(t, func(body *value.Stream) *value.Stream { return body })
	source, upload := io.Pipe()
	response, err := s.client.Do(s.request("POST /", source, contentType, octets))
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	lines := bufio.NewReader(response.Body)
	for _, sent := range []string{"one\n", "two\n"} {
		_, err := io.WriteString(upload, sent)
		require.NoError(t, err)
		received, err := lines.ReadString('\n')
		require.NoError(t, err)
		assert.Equal(t, sent, received)
	}
	require.NoError(t, upload.Close())
	_, err = lines.ReadByte()
	require.ErrorIs(t, err, io.EOF)

	assert.Len(t, s.send("POST /", strings.Repeat("x", 3<<20), contentType, octets, "Expect", "100-continue").body, 3<<20)
	assert.Equal(t, "x", s.send("POST /", "x", contentType, "text/plain").body)
}

func TestAnUnreadUploadLeavesTheConnectionUsable(t *testing.T) {
	s := streaming(t, func(*value.Stream) *value.Stream { return value.StreamOf("done") })
	for range 20 {
		assert.Equal(t, "done", s.send("POST /", "ignored", contentType, octets).body)
	}
	assert.NotContains(t, s.Stderr.String(), "panic")
}

func TestAStreamThatFailsCutsTheResponse(t *testing.T) {
	for name, failure := range map[string]func() error{
		"an error": func() error { return errors.New("the source broke") },
		"a panic":  func() error { panic("the source broke") },
	} {
		s := streaming(t, func(*value.Stream) *value.Stream {
			return value.NewStream(func(context.Context) (any, error) { return nil, failure() }, nil)
		})
		_, err := s.try(s.request("POST /", http.NoBody, contentType, octets))
		require.ErrorIs(t, err, io.ErrUnexpectedEOF, name)
		assert.Contains(t, s.Stderr.String(), "the source broke", name)
	}
}

func TestAStreamEndsWhenItsClientLeaves(t *testing.T) {
	released := make(chan struct{})
	s := streaming(t, func(*value.Stream) *value.Stream {
		return value.NewStream(func(ctx context.Context) (any, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}, func() { close(released) })
	})
	response, err := s.client.Do(s.request("POST /", http.NoBody, contentType, octets))
	require.NoError(t, err)
	assert.Equal(t, "text/event-stream", response.Header.Get(contentType))
	require.NoError(t, response.Body.Close())
	<-released
}
