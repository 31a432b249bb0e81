package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/modules/internal/certificates"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/tracing"
)

type smtpConfig struct {
	Host     string
	Port     int
	Secure   bool
	Starttls string
	TLS      struct {
		CA         []certificates.Source `telo:"ca"`
		ServerName string
	} `telo:"tls"`
	Auth    *credentials
	From    address
	Pool    struct{ MaxConnections, MaxMessages int }
	Timeout *time.Duration
}

// smtpTransport is the transport that delivers.
type smtpTransport struct {
	from   address
	clock  kernel.Clock
	server *server
	pool   *pool
}

// newSMTP does not connect: an application has other work to do while its mail server is down.
func newSMTP(ctx context.Context, r *kernel.Resource, config smtpConfig) (kernel.Instance, error) {
	if _, err := config.From.parse(); err != nil {
		return nil, fault.New(fault.ConfigInvalid, "'from' %w", err)
	}
	target, err := config.server(r.Host())
	if err != nil {
		return nil, err
	}
	t := &smtpTransport{from: config.From, clock: r.Host().Clock, server: target}
	t.pool = newPool(target, t.clock, cmp.Or(config.Pool.MaxConnections, 5), cmp.Or(config.Pool.MaxMessages, 100))
	_, err = r.Effect(ctx, "SMTP connections", func(context.Context) (effects.Inverse, error) { return t.pool.close, nil })
	return kernel.Func[message](t.send), err
}

func (c smtpConfig) server(host *kernel.Host) (*server, error) {
	s := &server{
		network: host.Network, host: c.Host, port: cmp.Or(c.Port, 587), timeout: 30 * time.Second,
		security: security(c.Starttls), credentials: c.Auth,
		tls: &tls.Config{ServerName: cmp.Or(c.TLS.ServerName, c.Host)},
	}
	if c.Secure {
		s.security, s.port = implicitTLS, cmp.Or(c.Port, 465)
	}
	if c.Timeout != nil {
		s.timeout = *c.Timeout
	}
	if s.timeout <= 0 {
		return nil, fault.New(fault.ConfigInvalid, "'timeout' must be longer than zero")
	}
	if len(c.TLS.CA) == 0 {
		return s, nil
	}
	s.tls.RootCAs = x509.NewCertPool()
	return s, certificates.Trust(s.tls.RootCAs, host.Disk, "ca", c.TLS.CA)
}

func (t *smtpTransport) send(ctx context.Context, m message) (any, error) {
	l, err := compose(m, t.from, t.clock.Now())
	if err != nil {
		return nil, fault.Throw(Rejected, "the message cannot be sent: %w", err)
	}
	span := tracing.Call(ctx, "smtp")
	span.Set("server.address", t.server.host)
	span.Set("server.port", int64(t.server.port))
	result, err := t.pool.deliver(ctx, l)
	if err != nil {
		err = failure(ctx, err, t.server.credentials)
		span.Finish(ctx, err)
		return nil, err
	}
	span.Set("telo.mail.accepted", int64(len(result.accepted)))
	span.Set("telo.mail.rejected", int64(len(result.rejected)))
	span.Finish(ctx, nil)
	return result.value(), nil
}
