package httpserver

import (
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"
)

// connection knows whether it carries a request, and gives up on a client that stops reading.
type connection struct {
	net.Conn
	// busy is set from the first byte of a request to the end of its response.
	busy   atomic.Bool
	served atomic.Uint64

	// Only a drain uses these.
	quietSince time.Time
	seenServed uint64
}

func (c *connection) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.busy.Store(true)
	}
	return n, err
}

// Write fails only when the client takes nothing for stallTimeout, so a response may last any time.
func (c *connection) Write(p []byte) (written int, _ error) {
	for {
		if err := c.SetWriteDeadline(time.Now().Add(stallTimeout)); err != nil {
			return written, err
		}
		n, err := c.Conn.Write(p[written:])
		if written += n; n == 0 || !errors.Is(err, os.ErrDeadlineExceeded) {
			return written, err
		}
	}
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c *connection) CloseWrite() error {
	if duplex, can := c.Conn.(interface{ CloseWrite() error }); can {
		return duplex.CloseWrite()
	}
	return nil
}

// quietFor returns for how long its calls have found the connection unused.
func (c *connection) quietFor(now time.Time) time.Duration {
	if busy, served := c.busy.Load(), c.served.Load(); busy || served != c.seenServed || c.quietSince.IsZero() {
		c.quietSince, c.seenServed = now, served
	}
	return now.Sub(c.quietSince)
}
