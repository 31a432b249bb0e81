// Package httpclient calls HTTP APIs. It dials only through the application's host.
package httpclient

import (
	_ "embed"

	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "http-client".
var Module = kernel.Module{
	Name:     "http-client",
	Versions: "<0.26.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Client":       kernel.Configured(newClient),
		"Request":      kernel.Configured(newRequest),
		"BearerToken":  kernel.Configured(newBearerToken),
		"ApiKeyHeader": kernel.Configured(newAPIKeyHeader),
		"BasicAuth":    kernel.Configured(newBasicAuth),
		"QueryKey":     kernel.Configured(newQueryKey),
	},
}
