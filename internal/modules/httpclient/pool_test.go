package httpclient

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
)

// pipes is a network in memory, so that its time can pass on synctest's clock.
type pipes struct {
	kernel.Network
	accepted chan net.Conn
	dialled  []*muted
}

// muted loses all that is written to it once it is silent.
type muted struct {
	net.Conn
	silent atomic.Bool
}

func (m *muted) Write(p []byte) (int, error) {
	if m.silent.Load() {
		return len(p), nil
	}
	return m.Conn.Write(p)
}

func (p *pipes) Dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	p.accepted <- far
	p.dialled = append(p.dialled, &muted{Conn: near})
	return p.dialled[len(p.dialled)-1], nil
}

func (p *pipes) Accept() (net.Conn, error) {
	if conn, open := <-p.accepted; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p *pipes) Close() error {
	close(p.accepted)
	return nil
}

func (*pipes) Addr() net.Addr { return &net.TCPAddr{} }

func TestASilentHTTP2ConnectionIsReplaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var http2 http.Protocols
		http2.SetUnencryptedHTTP2(true)
		network := &pipes{accepted: make(chan net.Conn)}
		server := &http.Server{Protocols: &http2, ReadHeaderTimeout: defaultTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, r.Proto)
		})}
		go func() { _ = server.Serve(network) }()
		defer func() { _ = server.Close() }()

		transport := newPool(network).transport
		transport.Protocols = &http2
		defer transport.CloseIdleConnections()
		get := func() error {
			ctx, cancel := context.WithTimeout(t.Context(), defaultTimeout)
			defer cancel()
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://api.test/", http.NoBody)
			require.NoError(t, err)
			response, err := transport.RoundTrip(request)
			if err != nil {
				return err
			}
			assert.Equal(t, 2, response.ProtoMajor)
			return response.Body.Close()
		}

		require.NoError(t, get())
		synctest.Wait()
		network.dialled[0].silent.Store(true)
		require.Error(t, get())
		require.NoError(t, get())
		assert.Len(t, network.dialled, 2)
	})
}
