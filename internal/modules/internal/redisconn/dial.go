package redisconn

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strings"
	"syscall"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"github.com/redis/go-redis/v9"

	"github.com/telo-operator/telo-operator/internal/modules/internal/netfault"
	"github.com/telo-operator/telo-operator/kernel"
)

// errMalformed stands for the parsers' errors, which quote the URL, password and all.
var errMalformed = errors.New("write it as redis://user:password@host:port/database, with special characters percent-encoded")

func parseURL(text string) (*redis.Options, error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") && text != "" {
		text = "redis://" + text
	}
	// Like Node, this parser takes characters such as ^ and { in a password, and encodes them for Go's.
	lenient, err := whatwg.Parse(text)
	if err != nil {
		return nil, errMalformed
	}
	parsed, err := url.Parse(lenient.String())
	if err != nil {
		return nil, errMalformed
	}
	// The pool is not a manifest's to size, and other clients' options are no error.
	query := url.Values{}
	if parsed.Query().Has("db") {
		query.Set("db", parsed.Query().Get("db"))
	}
	parsed.RawQuery = query.Encode()
	options, err := redis.ParseURL(parsed.String())
	if err != nil {
		return nil, errMalformed
	}
	return options, nil
}

// dialer has to start TLS itself, as the library does that only in its own dialer.
func dialer(through kernel.Network, named *redis.Options) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, _, address string) (net.Conn, error) {
		conn, err := through.Dial(ctx, named.Network, address)
		if err != nil {
			return nil, netfault.Cause(err)
		}
		if named.TLSConfig == nil {
			return showSocket(conn), nil
		}
		session := tls.Client(conn, named.TLSConfig)
		if err := session.HandshakeContext(ctx); err != nil {
			_ = conn.Close()
			return nil, netfault.Cause(err)
		}
		return showSocket(session), nil
	}
}

// showSocket lets the pool test an idle connection before it lends it. The pool peeks at the socket of
// a connection that is one, and replaces it if the server has closed it or sent anything.
func showSocket(conn net.Conn) net.Conn {
	for layer := conn; ; {
		switch inner := layer.(type) {
		case syscall.Conn:
			return layered{Conn: conn, socket: inner}
		case interface{ NetConn() net.Conn }:
			layer = inner.NetConn()
		default:
			return conn
		}
	}
}

type layered struct {
	net.Conn
	socket syscall.Conn
}

func (l layered) SyscallConn() (syscall.RawConn, error) { return l.socket.SyscallConn() }
