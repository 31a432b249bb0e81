package httpserver

import (
	"crypto/tls"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"
)

type connectionKey struct{}

// connection knows whether it carries a request.
type connection struct {
	// Conn is the socket, or TLS over it. A handshake does not count as a request.
	net.Conn
	socket patientConn
	// under lies between socket and the connection that was accepted.
	under lazyConn
	// busy is set from the first byte of a request to the end of its response.
	busy   atomic.Bool
	served atomic.Uint64
	// answered is the last exchange, until it is logged.
	answered *exchange

	// Only a drain uses these.
	quietSince time.Time
	seenServed uint64
}

func newConnection(s *server, accepted net.Conn) *connection {
	c := &connection{under: lazyConn{Conn: accepted, opened: time.Now()}}
	c.Conn, c.socket.Conn = &c.socket, &c.under
	if s.tls != nil {
		c.Conn = &secureConn{Conn: tls.Server(&c.socket, s.tls), server: s}
	}
	return c
}

func (c *connection) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.busy.Store(true)
	}
	return n, err
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c *connection) CloseWrite() error {
	if duplex, can := c.under.Conn.(interface{ CloseWrite() error }); can {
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

// patientConn gives up on a client only when that stops reading. It lies under TLS, which cannot go on
// after a write has timed out.
type patientConn struct {
	net.Conn
	// writeBy is the deadline of writes, which are made one at a time.
	writeBy time.Time
}

// Write fails only when the client takes nothing for about stallTimeout, so a response may last any time.
func (c *patientConn) Write(p []byte) (written int, _ error) {
	for {
		// Moving the deadline costs more than looking at it.
		if time.Until(c.writeBy) < stallTimeout-time.Second {
			c.writeBy = time.Now().Add(stallTimeout)
			if err := c.Conn.SetWriteDeadline(c.writeBy); err != nil {
				return written, err
			}
		}
		n, err := c.Conn.Write(p[written:])
		if written += n; n == 0 || !errors.Is(err, os.ErrDeadlineExceeded) {
			return written, err
		}
	}
}

// SetWriteDeadline keeps net/http from clearing the deadline after each response.
func (c *patientConn) SetWriteDeadline(time.Time) error { return nil }
