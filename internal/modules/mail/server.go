package mail

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/emersion/go-smtp"

	"github.com/telo-operator/telo-operator/internal/modules/internal/netfault"
	"github.com/telo-operator/telo-operator/kernel"
)

// security says when a connection has TLS. All but implicitTLS are values of `starttls`.
type security string

const (
	implicitTLS      security = "implicit"
	requiredTLS      security = "require"
	opportunisticTLS security = "opportunistic"
	noTLS            security = "never"
)

// clientName is said in EHLO. The machine's own name would end up in every message's headers.
const clientName = "localhost"

// server is an SMTP server, and how to reach it.
type server struct {
	network     kernel.Network
	host        string
	port        int
	security    security
	tls         *tls.Config
	credentials *credentials
	timeout     time.Duration
}

// connect returns a connection that is ready for a message.
func (s *server) connect(ctx context.Context) (*connection, error) {
	c, err := s.greet(ctx, s.security)
	if err == nil && s.security == opportunisticTLS && c.offers("STARTTLS") {
		// go-smtp upgrades a connection only at its start.
		c.quit()
		c, err = s.greet(ctx, requiredTLS)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot connect: %w", netfault.Cause(err))
	}
	if s.credentials != nil && c.offers("AUTH") {
		defer context.AfterFunc(ctx, c.drop)()
		if err := s.credentials.signIn(c.client); err != nil {
			c.drop()
			return nil, err
		}
	}
	return c, nil
}

// greet dials, and goes as far as the server's answer to EHLO.
func (s *server) greet(ctx context.Context, mode security) (*connection, error) {
	dialing, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	conn, err := s.network.Dial(dialing, "tcp", net.JoinHostPort(s.host, strconv.Itoa(s.port)))
	if err != nil {
		return nil, err
	}
	c := &connection{socket: &socket{Conn: conn, timeout: s.timeout}}
	defer context.AfterFunc(ctx, c.drop)()
	switch mode {
	case implicitTLS:
		c.client = smtp.NewClient(tls.Client(c.socket, s.tls))
	case opportunisticTLS, noTLS:
		c.client = smtp.NewClient(c.socket)
	default:
		c.client, err = smtp.NewClientStartTLS(c.socket, s.tls)
	}
	if err == nil {
		err = c.client.Hello(clientName)
	}
	if err != nil {
		c.drop()
		return nil, err
	}
	return c, nil
}

// maxReplyBytes is far more than a reply or a chain of certificates takes.
const maxReplyBytes = 1 << 20

// socket bounds what go-smtp does not: the waits before STARTTLS and within a message, and the length
// of a reply.
type socket struct {
	net.Conn
	timeout time.Duration
	// unanswered counts the bytes that were read since the last write.
	unanswered int
}

// SetDeadline puts the transport's timeout in place of go-smtp's, which sets one for each command.
func (s *socket) SetDeadline(deadline time.Time) error {
	if !deadline.IsZero() {
		deadline = time.Now().Add(s.timeout)
	}
	return s.Conn.SetDeadline(deadline)
}

func (s *socket) Read(p []byte) (int, error) {
	if s.unanswered > maxReplyBytes {
		return 0, errors.New("the server's reply is too long")
	}
	n, err := s.Conn.Read(p)
	s.unanswered += n
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	s.unanswered = 0
	if err := s.SetWriteDeadline(time.Now().Add(s.timeout)); err != nil {
		return 0, err
	}
	return s.Conn.Write(p)
}
