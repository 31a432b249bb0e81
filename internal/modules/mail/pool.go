package mail

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/telo-operator/telo-operator/kernel"
)

// maxIdle is how long a connection is trusted without use. A firewall forgets an idle one without a
// word, and a send on it would wait out its whole timeout.
const maxIdle = time.Minute

// pool shares a bounded number of connections among sends.
type pool struct {
	server      *server
	clock       kernel.Clock
	maxMessages int
	// A send holds one of the turns, and dials only if no connection is idle.
	turns *semaphore.Weighted

	mu     sync.Mutex
	idle   []*connection
	closed bool
}

func newPool(s *server, clock kernel.Clock, maxConnections, maxMessages int) *pool {
	return &pool{server: s, clock: clock, maxMessages: maxMessages, turns: semaphore.NewWeighted(int64(maxConnections))}
}

// deliver sends a letter once at most. A connection on which that fails is not used again.
func (p *pool) deliver(ctx context.Context, l *letter) (receipt, error) {
	if err := p.turns.Acquire(ctx, 1); err != nil {
		return receipt{}, err
	}
	defer p.turns.Release(1)
	c, err := p.begin(ctx, l)
	if err != nil {
		return receipt{}, err
	}
	result, err := c.finish(ctx, l)
	switch {
	case err != nil || ctx.Err() != nil:
		c.drop()
	case c.sent >= p.maxMessages || !p.keep(c):
		c.quit()
	}
	return result, err
}

// begin returns a connection on which the letter's sender was accepted. The server may have closed a
// kept one meanwhile, or want no more messages on it, so only a new one's failure counts.
func (p *pool) begin(ctx context.Context, l *letter) (*connection, error) {
	if c := p.take(); c != nil {
		if p.clock.Now().Sub(c.lastUsed) < maxIdle && c.begin(ctx, l) == nil {
			return c, nil
		}
		c.drop()
	}
	c, err := p.server.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.begin(ctx, l); err != nil {
		c.drop()
		return nil, err
	}
	return c, nil
}

// take returns the connection that was used last, or nil.
func (p *pool) take() *connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	c := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return c
}

// keep puts a connection by for the next send, and reports false if the pool is closed.
func (p *pool) keep(c *connection) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return false
	}
	c.lastUsed = p.clock.Now()
	p.idle = append(p.idle, c)
	return true
}

// close ends the idle connections. One that is in use ends with its send.
func (p *pool) close(context.Context) error {
	p.mu.Lock()
	idle := p.idle
	p.idle, p.closed = nil, true
	p.mu.Unlock()
	var all sync.WaitGroup
	for _, c := range idle {
		all.Go(c.quit)
	}
	all.Wait()
	return nil
}
