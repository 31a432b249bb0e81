package httpserver

import (
	"net"
	"os"
	"sync"
	"time"
)

// deadlineSlack is how much too early a deadline may pass. It spares a busy connection most moves of its timer.
const deadlineSlack = 50 * time.Millisecond

// lazyConn gives its socket a read deadline only when there is a read for it to bound. net/http moves
// that deadline several times in each request, mostly with no read in between, and each move costs a timer.
type lazyConn struct {
	net.Conn
	opened time.Time

	mu              sync.Mutex
	reads           int
	wanted, applied time.Time
}

func (c *lazyConn) SetReadDeadline(deadline time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.wanted = deadline; c.reads == 0 {
		return nil
	}
	return c.apply()
}

func (c *lazyConn) SetDeadline(deadline time.Time) error {
	if err := c.SetReadDeadline(deadline); err != nil {
		return err
	}
	return c.SetWriteDeadline(deadline)
}

func (c *lazyConn) Read(p []byte) (int, error) {
	c.mu.Lock()
	// After each response, net/http calls off a read with a deadline long ago.
	if !c.wanted.IsZero() && c.wanted.Before(c.opened) {
		c.mu.Unlock()
		return 0, os.ErrDeadlineExceeded
	}
	c.reads++
	// It fails only on a closed connection, which the read then reports.
	_ = c.apply()
	c.mu.Unlock()

	n, err := c.Conn.Read(p)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.reads--
	return n, err
}

func (c *lazyConn) apply() error {
	if later := c.wanted.Sub(c.applied); 0 <= later && later < deadlineSlack {
		return nil
	}
	c.applied = c.wanted
	return c.Conn.SetReadDeadline(c.wanted)
}
