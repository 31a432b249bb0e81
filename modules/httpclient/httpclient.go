// Package httpclient calls HTTP APIs. It dials only through the application's host.
package httpclient

import (
	"context"
	_ "embed"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "http-client".
var Module = kernel.Module{
	Name:     "http-client",
	Versions: "<0.23.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Client":  kernel.Configured(newClient),
		"Request": kernel.Configured(newRequest),
	},
}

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
}

type client struct {
	kernel.NoInit
	clientConfig
	published *value.Map
}

func newClient(_ context.Context, r *kernel.Resource, config clientConfig) (kernel.Instance, error) {
	published := value.MapOf("baseUrl", "", "headers", value.NewMap(0)).Merge(r.Config().Without("credential"))
	return &client{clientConfig: config, published: published}, nil
}

func (c *client) Snapshot() (*value.Map, error) { return c.published, nil }
