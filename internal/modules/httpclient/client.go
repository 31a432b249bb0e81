package httpclient

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/internal/certificates"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const defaultTimeout = 10 * time.Second

// policy is what a client sets for its requests, and each of them may set again.
type policy struct {
	Timeout          time.Duration
	ThrowOnHTTPError *bool `telo:"throwOnHttpError"`
	Retry            *value.Map
}

type clientConfig struct {
	policy
	BaseURL         string `telo:"baseUrl"`
	Headers         *value.Map
	FollowRedirects *bool
	Credential      *kernel.Ref
	TLS             *tlsConfig `telo:"tls"`
}

type client struct {
	clientConfig
	r *kernel.Resource
	// transport is nil unless the client has settings of its own for TLS.
	transport http.RoundTripper
}

func newClient(_ context.Context, r *kernel.Resource, config clientConfig) (kernel.Instance, error) {
	return &client{clientConfig: config, r: r}, nil
}

func (c *client) Init(ctx context.Context) error {
	if c.TLS == nil {
		return nil
	}
	settings, err := c.TLS.load(c.r.Host().Disk)
	if err != nil {
		return err
	}
	if settings.InsecureSkipVerify {
		c.r.Logger().Warn("tls.insecureSkipVerify is set, so anybody on the way can pose as the server")
	}
	c.transport, err = ownTransport(ctx, c.r, settings)
	return err
}

func (c *client) Snapshot() (*value.Map, error) {
	return value.MapOf("baseUrl", "", "headers", value.NewMap(0)).Merge(c.r.Config().Without("credential", "tls")), nil
}

type tlsConfig struct {
	certificates.Identity
	CA                 []certificates.Source `telo:"ca"`
	CAMode             string                `telo:"caMode"`
	ServerName         string
	InsecureSkipVerify bool
}

func (c *tlsConfig) load(disk kernel.Disk) (_ *tls.Config, err error) {
	settings := &tls.Config{ServerName: c.ServerName, InsecureSkipVerify: c.InsecureSkipVerify} //nolint:gosec // The author asks for it.
	if len(c.CA) > 0 {
		settings.RootCAs = x509.NewCertPool()
		if c.CAMode == "add" {
			if settings.RootCAs, err = x509.SystemCertPool(); err != nil {
				return nil, fmt.Errorf("cannot read the system's authorities: %w", err)
			}
		}
		if err := certificates.Trust(settings.RootCAs, disk, "ca", c.CA); err != nil {
			return nil, err
		}
	}
	if c.Cert != nil {
		own, err := c.Load(disk)
		if err != nil {
			return nil, err
		}
		// Left to itself, package tls withholds a certificate whose issuer the server does not list.
		settings.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own, nil }
	}
	return settings, nil
}
