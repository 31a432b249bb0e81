package httpserver

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"

	"github.com/telo-operator/telo-operator/internal/modules/internal/certificates"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type tlsConfig struct {
	certificates.Identity
	ClientCA          []certificates.Source `telo:"clientCa"`
	ClientCertificate string
	MinVersion        string
}

// load returns nil for a server that speaks plain HTTP.
func (c *tlsConfig) load(disk kernel.Disk) (*tls.Config, error) {
	if c == nil {
		return nil, nil //nolint:nilnil // TLS is off.
	}
	own, err := c.Load(disk)
	if err != nil {
		return nil, err
	}
	settings := &tls.Config{Certificates: []tls.Certificate{own}, ClientCAs: x509.NewCertPool(), NextProtos: []string{"http/1.1"}, MinVersion: tls.VersionTLS12}
	if c.MinVersion == "TLSv1.3" {
		settings.MinVersion = tls.VersionTLS13
	}
	switch c.ClientCertificate {
	case "required":
		settings.ClientAuth = tls.RequireAndVerifyClientCert
	case "optional":
		// The handshake completes whatever is presented, and the request says whether that is verified.
		settings.ClientAuth = tls.RequestClientCert
	}
	return settings, certificates.Trust(settings.ClientCAs, disk, "clientCa", c.ClientCA)
}

// secureConn is the server's side of TLS. Its handshake is part of the first read, and so has the
// deadline of the first request's headers.
type secureConn struct {
	*tls.Conn
	server  *server
	greeted bool
	// presented is the record of the client's certificate, once a request has asked for it.
	presented *value.Map
}

func (c *secureConn) Read(p []byte) (int, error) {
	if !c.greeted {
		c.greeted = true
		if err := c.Handshake(); err != nil {
			c.logFailure(err)
			return 0, io.EOF
		}
	}
	return c.Conn.Read(p)
}

func (c *secureConn) logFailure(err error) {
	level := slog.LevelWarn
	if errors.Is(err, io.EOF) || errors.Is(err, net.ErrClosed) {
		// A probe of the port connects and hangs up.
		level = slog.LevelDebug
	}
	peer, _, _ := net.SplitHostPort(c.RemoteAddr().String())
	c.server.log.event(c.server.r.Context(), level, "http.server.tls_handshake.failed", "A TLS handshake failed",
		value.MapOf("network.peer.address", peer, "error", err.Error()))
}

// certificate returns the record of what the client has presented, or nil.
func (c *secureConn) certificate() *value.Map {
	if c.presented != nil {
		return c.presented
	}
	chain := c.ConnectionState().PeerCertificates
	if len(chain) == 0 {
		return nil
	}
	options := x509.VerifyOptions{Roots: c.server.tls.ClientCAs, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err := chain[0].Verify(options)
	c.presented = certificateRecord(chain[0], err == nil, "listener")
	return c.presented
}

// secure returns the request's connection, or nil if that is plain.
func (x *exchange) secure() *secureConn {
	c, _ := x.request.Context().Value(connectionKey{}).(*connection)
	secure, _ := c.Conn.(*secureConn)
	return secure
}

func (x *exchange) tlsSession(context.Context) any {
	secure := x.secure()
	if secure == nil {
		return nil
	}
	return value.MapOf("protocol", strings.Replace(tls.VersionName(secure.ConnectionState().Version), " ", "v", 1))
}

func (s *server) scheme() string {
	if s.tls != nil {
		return "https"
	}
	return "http"
}
