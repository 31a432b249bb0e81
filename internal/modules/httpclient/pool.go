package httpclient

import (
	"context"
	"crypto/tls"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
)

const (
	connectTimeout = 30 * time.Second
	idleTimeout    = 30 * time.Second
	maxIdle        = 128
	maxHeaderBytes = 256 << 10

	// Requests share an HTTP/2 connection, so one that has gone silent would fail them all. It is
	// given up within the default timeout, and so costs a caller one attempt.
	quietBeforePing = 5 * time.Second
	pingTimeout     = 4 * time.Second
)

// pool holds the connections that an application's resources share.
type pool struct {
	network   kernel.Network
	transport *http.Transport

	mu    sync.Mutex
	users int
	open  map[*connection]struct{}
	// own holds the transports of the clients that have settings for TLS.
	own map[*http.Transport]struct{}
}

func poolOf(r *kernel.Resource) *pool {
	return kernel.Shared(r, func() *pool { return newPool(r.Host().Network) })
}

func newPool(network kernel.Network) *pool {
	p := &pool{network: network, open: map[*connection]struct{}{}, own: map[*http.Transport]struct{}{}}
	p.transport = p.newTransport(nil)
	return p
}

func (p *pool) newTransport(settings *tls.Config) *http.Transport {
	// It has no Proxy, so every connection is one that the host has judged.
	return &http.Transport{
		TLSClientConfig:        settings,
		DialContext:            p.dial,
		ForceAttemptHTTP2:      true,
		TLSHandshakeTimeout:    connectTimeout,
		IdleConnTimeout:        idleTimeout,
		MaxIdleConns:           maxIdle,
		MaxIdleConnsPerHost:    maxIdle,
		MaxResponseHeaderBytes: maxHeaderBytes,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: quietBeforePing, PingTimeout: pingTimeout, WriteByteTimeout: connectTimeout},
	}
}

// Transport returns the application's transport, which dials through its host. It records an effect
// of r: the connections are closed when the last resource that uses them is unwound.
func Transport(ctx context.Context, r *kernel.Resource) (http.RoundTripper, error) {
	p := poolOf(r)
	// A stream may outlive the `with` scope that fetched it. It ends with its call.
	isScoped := r.Address() == ""
	_, err := r.Effect(ctx, "HTTP connections", func(context.Context) (effects.Inverse, error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.users++
		return func(context.Context) error {
			p.release(isScoped)
			return nil
		}, nil
	})
	return traced{p.transport}, err
}

// ownTransport returns a transport whose connections no other client gets, because they were made with
// these settings. It records an effect of r, which closes the idle ones.
func ownTransport(ctx context.Context, r *kernel.Resource, settings *tls.Config) (http.RoundTripper, error) {
	p := poolOf(r)
	transport := p.newTransport(settings)
	_, err := r.Effect(ctx, "HTTP connections with their own TLS", func(context.Context) (effects.Inverse, error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.own[transport] = struct{}{}
		return func(context.Context) error {
			transport.CloseIdleConnections()
			p.mu.Lock()
			defer p.mu.Unlock()
			delete(p.own, transport)
			return nil
		}, nil
	})
	return traced{transport}, err
}

// CloseIdleConnections closes the application's connections that carry no request. A server calls it
// as it shuts down, so as not to wait for its own application to hang up.
func CloseIdleConnections(r *kernel.Resource) {
	p := poolOf(r)
	p.mu.Lock()
	transports := slices.AppendSeq([]*http.Transport{p.transport}, maps.Keys(p.own))
	p.mu.Unlock()
	for _, transport := range transports {
		transport.CloseIdleConnections()
	}
}

func (p *pool) release(spareBusy bool) {
	p.mu.Lock()
	p.users--
	var busy map[*connection]struct{}
	isLast := p.users == 0
	if isLast && !spareBusy {
		busy = maps.Clone(p.open)
	}
	p.mu.Unlock()
	if isLast {
		p.transport.CloseIdleConnections()
	}
	for c := range busy {
		_ = c.Close()
	}
}

func (p *pool) dial(ctx context.Context, network, address string) (net.Conn, error) {
	// net/http lets a dial outlive the request that began it.
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	dialled, err := p.network.Dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	c := &connection{Conn: dialled, pool: p}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open[c] = struct{}{}
	return c, nil
}

type connection struct {
	net.Conn
	pool *pool
}

func (c *connection) Close() error {
	c.pool.mu.Lock()
	delete(c.pool.open, c)
	c.pool.mu.Unlock()
	return c.Conn.Close()
}
