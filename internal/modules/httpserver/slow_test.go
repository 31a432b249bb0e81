package httpserver_test

import (
	"context"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// piped is a site on connections in memory, so that its minutes can pass on synctest's clock.
type piped struct {
	*site
	accepted chan net.Conn
}

// startPiped serves POST /, which first reads its whole body, and then streams a line every ten
// minutes for an hour.
func startPiped(t *testing.T) piped {
	t.Helper()
	s := withRoutes(t, "contentTypeParsers: [{ contentType: a/stream, stream: true }]", `
  - request: { method: POST, path: / }
    handler: !ref probe
    returns: [{ status: 200, mode: stream, content: { text/plain: { encoder: { kind: Probe.Encoder } } } }]
`)
	s.handle = func(ctx context.Context, inputs *value.Map) (any, error) {
		if body, isStream := inputs.Map("request").At("body").(*value.Stream); isStream {
			if _, err := io.ReadAll(body.Reader(ctx)); err != nil {
				return nil, err
			}
		}
		lines := value.StreamOf("1\n", "2\n", "3\n", "4\n", "5\n", "last\n")
		return value.MapOf("output", value.NewStream(func(ctx context.Context) (any, error) {
			select {
			case <-time.After(10 * time.Minute):
			case <-ctx.Done():
			}
			return lines.Next(ctx)
		}, nil)), nil
	}
	p := piped{s, make(chan net.Conn, 2048)}
	s.Host.Network, s.Host.Limits.CallsInFlight = sharedPort{site: s, socket: addressOnly{}, accepted: p.accepted}, 10
	s.start()
	return p
}

type addressOnly struct{ net.Listener }

func (addressOnly) Addr() net.Addr { return &net.TCPAddr{} }

func (p piped) connect(pieces ...string) net.Conn {
	near, far := net.Pipe()
	p.t.Cleanup(func() { _ = near.Close() })
	p.accepted <- far
	for i, piece := range pieces {
		if i > 0 {
			time.Sleep(50 * time.Second)
		}
		_, err := io.WriteString(near, piece)
		require.NoError(p.t, err)
	}
	return near
}

func TestSlowClientsAreDroppedAndSlowStreamsAreNot(t *testing.T) {
	const post = "POST / HTTP/1.1\r\nHost: test\r\nConnection: close\r\n"
	for name, c := range map[string]struct {
		pieces []string
		want   string
		lasts  time.Duration
	}{
		"silent":             {nil, "^$", 30 * time.Second},
		"endless headers":    {[]string{post}, "^$|400 Bad Request", 30 * time.Second},
		"idle":               {[]string{"GET / HTTP/1.1\r\nHost: test\r\n\r\n"}, "404 Not Found", 72 * time.Second},
		"trickled body":      {[]string{post + "Content-Type: text/plain\r\nContent-Length: 3\r\n\r\na", "b"}, "408 Request Timeout", time.Minute},
		"stalled upload":     {[]string{post + "Content-Type: a/stream\r\nContent-Length: 3\r\n\r\na"}, "408 Request Timeout", time.Minute},
		"slow upload":        {[]string{post + "Content-Type: a/stream\r\nContent-Length: 3\r\n\r\na", "b", "c"}, "last", 70*time.Minute + 100*time.Second},
		"empty upload":       {[]string{post + "Content-Type: a/stream\r\n\r\n"}, "last", 70 * time.Minute},
		"body then a stream": {[]string{post + "Content-Type: text/plain\r\nContent-Length: 1\r\n\r\na"}, "last", 70 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p, began := startPiped(t), time.Now()
				received, err := io.ReadAll(p.connect(c.pieces...))
				require.NoError(t, err)
				assert.Regexp(t, c.want, string(received))
				assert.WithinDuration(t, began.Add(c.lasts), time.Now(), time.Second)
			})
		})
	}
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := startPiped(t).connect("POST / HTTP/1.1\r\nHost: test\r\n\r\n")
		time.Sleep(2*time.Minute + time.Second)
		received, err := io.ReadAll(conn)
		require.NoError(t, err)
		assert.Empty(t, received)
	})
}

func TestConnectionsPastTheCapWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := startPiped(t)
		first := p.connect()
		for range 1024 {
			p.connect()
		}
		synctest.Wait()
		assert.Len(t, p.accepted, 1)
		require.NoError(t, first.Close())
		synctest.Wait()
		assert.Empty(t, p.accepted)
	})
}
