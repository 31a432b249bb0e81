package httpserver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/httpclient"
)

const (
	maxHeaderBytes = 16 << 10
	headerTimeout  = 30 * time.Second
	// stallTimeout bounds a buffered request body, and each pause in a streamed one or in a response.
	stallTimeout = 60 * time.Second
	// idleTimeout is longer than that of common load balancers, so that they are the ones to hang up.
	idleTimeout = 72 * time.Second
	// linger is how long a connection must stay quiet during a shutdown before it is closed.
	linger    = 500 * time.Millisecond
	drainPoll = 2 * time.Millisecond

	maxConnections       = 16384
	leastConnectionLimit = 1024
)

// listener is one run of a server: a socket, and the connections that came from it.
type listener struct {
	net.Listener
	server *server
	// abort cancels serving, and with it the requests in flight.
	serving context.Context //nolint:containedctx // It lasts as long as the listener.
	abort   context.CancelCauseFunc
	// slots holds a token for each open connection.
	slots    chan struct{}
	closing  chan struct{}
	stopped  chan struct{}
	draining atomic.Bool

	mu   sync.Mutex
	open map[*connection]struct{}
}

func listen(s *server, socket net.Listener) *listener {
	limit := maxConnections
	if calls := s.r.Host().Limits.CallsInFlight; calls > 0 {
		limit = max(leastConnectionLimit, 2*calls)
	}
	serving, abort := context.WithCancelCause(s.r.Context())
	l := &listener{
		Listener: socket, server: s, serving: serving, abort: abort, open: map[*connection]struct{}{},
		slots: make(chan struct{}, limit), closing: make(chan struct{}), stopped: make(chan struct{}),
	}
	engine := &http.Server{
		Handler:     l,
		BaseContext: func(net.Listener) context.Context { return serving },
		ConnContext: func(ctx context.Context, c net.Conn) context.Context {
			return context.WithValue(ctx, connectionKey{}, c)
		},
		ConnState:         l.track,
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(s.log.handler, slog.LevelWarn),
		Protocols:         new(http.Protocols),
	}
	// No connection offers HTTP/2, and setting it up takes memory.
	engine.Protocols.SetHTTP1(true)
	go func() {
		defer close(l.stopped)
		if err := engine.Serve(l); !l.draining.Load() {
			s.r.Fail(fmt.Errorf("the listener failed: %w", err))
		}
	}()
	return l
}

// Accept leaves new clients in the socket's backlog while the connections are at their cap.
func (l *listener) Accept() (net.Conn, error) {
	select {
	case l.slots <- struct{}{}:
	case <-l.closing:
		return nil, net.ErrClosed
	}
	accepted, err := l.Listener.Accept()
	if err != nil {
		<-l.slots
		return nil, err
	}
	return newConnection(l.server, accepted), nil
}

// Close does nothing, because drain closes the socket, and must be the only one to.
func (l *listener) Close() error { return nil }

func (l *listener) track(accepted net.Conn, state http.ConnState) {
	c, _ := accepted.(*connection)
	// A request is logged once its response has left, so that no client waits for the log.
	if x := c.answered; x != nil {
		c.answered = nil
		l.server.log.completed(x)
	}
	switch state {
	case http.StateNew:
		l.mu.Lock()
		defer l.mu.Unlock()
		l.open[c] = struct{}{}
	case http.StateActive:
		c.busy.Store(true)
	case http.StateIdle:
		c.served.Add(1)
		c.busy.Store(false)
	case http.StateClosed, http.StateHijacked:
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.open, c)
		<-l.slots
	}
}

func (l *listener) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if l.draining.Load() {
		w.Header().Set("Connection", "close")
	}
	c, _ := request.Context().Value(connectionKey{}).(*connection)
	c.answered = l.server.handle(l.serving, w, request) //nolint:contextcheck // The request has its own.
	if c.answered.broken {
		// The connection is cut, so that the client cannot take a part of the body for the whole.
		panic(http.ErrAbortHandler)
	}
}

// drain stops serving without failing a request. http.Server.Shutdown would: it closes an idle
// connection at once, under a request that is on its way. Here such a request is answered, and its
// response tells the client to hang up.
func (l *listener) drain(ctx context.Context) {
	l.draining.Store(true)
	close(l.closing)
	_ = l.Listener.Close()
	<-l.stopped
	httpclient.CloseIdleConnections(l.server.r)

	left := l.closeEach(ctx, func(c *connection, now time.Time) bool {
		// A client that has just connected has a request to send, and does not repeat it if that fails.
		if c.served.Load() == 0 {
			return c.quietFor(now) >= l.server.r.Host().Limits.Grace/2
		}
		return c.quietFor(now) >= linger
	})
	l.abort(errors.New("the server is shutting down"))
	if left > 0 {
		l.server.r.Logger().Warn("Cancelled requests that did not finish in time", "connections", left)
		l.closeEach(ctx, func(*connection, time.Time) bool { return true })
	}
}

// closeEach closes connections as they become due, until their handlers have all returned or the
// grace period is over. It returns how many are left.
func (l *listener) closeEach(ctx context.Context, due func(*connection, time.Time) bool) int {
	deadline := time.Now().Add(l.server.r.Host().Limits.Grace)
	for pause := drainPoll; ; pause = min(2*pause, linger/10) {
		now := time.Now()
		l.mu.Lock()
		left := len(l.open)
		for c := range l.open {
			if due(c, now) {
				// Closing TLS would write to a client that may not be reading.
				_ = c.socket.Close()
			}
		}
		l.mu.Unlock()
		if left == 0 || now.After(deadline) || ctx.Err() != nil {
			return left
		}
		time.Sleep(pause)
	}
}
