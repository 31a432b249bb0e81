package httpserver_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

const probeRoute = "\n  - { request: { method: POST, path: / }, handler: !ref probe, returns: [{ status: 204 }] }\n"

func (s *site) stop() <-chan error {
	stopped := make(chan error, 1)
	go func() { stopped <- s.app.Teardown(s.t.Context()) }()
	return stopped
}

// awaitClosed waits until the server takes no new connection.
func (s *site) awaitClosed() {
	s.t.Helper()
	require.Eventually(s.t, func() bool {
		conn, err := s.Dial(s.t.Context(), "tcp", "")
		return err != nil || conn.Close() != nil
	}, 10*time.Second, time.Millisecond)
}

// blocked starts a site with one request in flight, whose handler waits for release or cancellation.
func blocked(s *site) (release chan struct{}, status chan int) {
	entered, release, status := make(chan struct{}), make(chan struct{}), make(chan int, 1)
	s.handle = func(ctx context.Context, _ *value.Map) (any, error) {
		close(entered)
		select {
		case <-release:
		case <-ctx.Done():
		}
		return nil, ctx.Err()
	}
	request := s.start().request("POST /", nil)
	go func() {
		answer, _ := s.try(request)
		status <- answer.status
	}()
	<-entered
	return release, status
}

func TestShutdownAnswersWhatArrivesOnOpenConnections(t *testing.T) {
	s := withRoutes(t, "", "\n  - { request: { method: GET, path: / }, returns: [{ status: 204 }] }\n").start()
	roundTrip := func(conn net.Conn) (mustClose bool) {
		_, err := io.WriteString(conn, "GET / HTTP/1.1\r\nHost: test\r\n\r\n")
		require.NoError(t, err)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusNoContent, response.StatusCode)
		return response.Close
	}
	conns := make([]net.Conn, 3)
	for i := range conns {
		var err error
		conns[i], err = s.Dial(t.Context(), "tcp", "")
		require.NoError(t, err)
		t.Cleanup(func() { _ = conns[i].Close() })
	}
	fresh, silent, used := conns[0], conns[1], conns[2]
	assert.False(t, roundTrip(used))

	stopped := s.stop()
	s.awaitClosed()
	assert.True(t, roundTrip(used))
	time.Sleep(time.Second)
	assert.True(t, roundTrip(fresh), "a first request may be slow to come")
	_, err := silent.Read(make([]byte, 1))
	require.ErrorIs(t, err, io.EOF)
	require.NoError(t, <-stopped)
	assert.NotContains(t, s.Stderr.String(), "did not finish")
}

func TestShutdownWaitsForARequestInFlight(t *testing.T) {
	s := withRoutes(t, "", probeRoute)
	release, status := blocked(s)
	stopped := s.stop()
	s.awaitClosed()
	close(release)
	assert.Equal(t, http.StatusNoContent, <-status)
	s.client.CloseIdleConnections()
	require.NoError(t, <-stopped)
}

func TestShutdownCancelsARequestAfterTheGracePeriod(t *testing.T) {
	s := withRoutes(t, "", probeRoute)
	s.Host.Limits.Grace = 20 * time.Millisecond
	_, status := blocked(s)
	require.NoError(t, <-s.stop())
	assert.NotEqual(t, http.StatusNoContent, <-status)
	assert.Contains(t, s.Stderr.String(), "did not finish in time")
}

func TestRequestsPastTheCapGet503(t *testing.T) {
	s := withRoutes(t, "", probeRoute)
	s.Host.Limits.CallsInFlight = 1
	release, status := blocked(s)
	assert.Equal(t, http.StatusServiceUnavailable, s.send("POST /", "").status)
	close(release)
	assert.Equal(t, http.StatusNoContent, <-status)
}

func TestHeadersAreBounded(t *testing.T) {
	s := withRoutes(t, "", probeRoute).start()
	assert.Equal(t, http.StatusRequestHeaderFieldsTooLarge, s.send("POST /", "", "X-Long", strings.Repeat("x", 32<<10)).status)
}

// sharedPort hands one socket from revision to revision, as the manager does.
type sharedPort struct {
	*site
	socket   net.Listener
	accepted chan net.Conn
}

type portShare struct {
	net.Listener
	accepted chan net.Conn
	closed   chan struct{}
}

func (p sharedPort) Listen(context.Context, string, string) (net.Listener, error) {
	return portShare{p.socket, p.accepted, make(chan struct{})}, nil
}

func (s portShare) Accept() (net.Conn, error) {
	select {
	case conn := <-s.accepted:
		return conn, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func (s portShare) Close() error {
	close(s.closed)
	return nil
}

func TestUpdatesUnderLoadFailNoRequest(t *testing.T) {
	front := newSite(t, "")
	socket, err := front.Listen(t.Context(), "tcp", "")
	require.NoError(t, err)
	defer func() { _ = socket.Close() }()
	port := sharedPort{front, socket, make(chan net.Conn, 1024)}
	go func() {
		for conn, err := socket.Accept(); err == nil; conn, err = socket.Accept() {
			port.accepted <- conn
		}
	}()
	var served atomic.Int64
	boot := func() *site {
		revision := withRoutes(t, "", probeRoute)
		revision.Host.Network, revision.Host.Log = port, nil
		revision.handle = func(context.Context, *value.Map) (any, error) { return served.Add(1), nil }
		return revision.start()
	}

	current := boot()
	var done atomic.Bool
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			for ok := true; ok && !done.Load(); {
				// A POST, because the client would repeat a GET that a closing connection lost.
				answer, err := front.try(front.request("POST /", strings.NewReader("x"), contentType, "text/plain"))
				ok = assert.NoError(t, err) && assert.Equal(t, http.StatusNoContent, answer.status)
			}
		})
	}
	for range 5 {
		before := served.Load()
		assert.Eventually(t, func() bool { return served.Load() > before+50 }, 10*time.Second, time.Millisecond)
		next := boot()
		assert.NoError(t, <-current.stop())
		current = next
	}
	done.Store(true)
	clients.Wait()
	front.client.CloseIdleConnections()
}
