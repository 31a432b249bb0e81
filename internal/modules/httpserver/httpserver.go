// Package httpserver serves HTTP: a Server listens, and routes requests to the mounts Api, Static and
// Reference.
package httpserver

import (
	_ "embed"

	"github.com/telo-operator/telo-operator/internal/modules/httpserver/credentials"
	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "http-server".
var Module = kernel.Module{
	Name:     "http-server",
	Versions: ">=0.11.0 <0.45.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Server":    kernel.Configured(newServer),
		"Api":       kernel.Configured(newAPI),
		"Reference": kernel.Configured(newReference),
		"Static":    kernel.Configured(newStatic),

		"FromAuthorization":     credentials.FromAuthorization,
		"FromBasic":             credentials.FromBasic,
		"FromHeader":            credentials.FromHeader,
		"FromQuery":             credentials.FromQuery,
		"FromCookie":            credentials.FromCookie,
		"FromClientCertificate": credentials.FromClientCertificate,
		"FromForwardedIdentity": credentials.FromForwardedIdentity,
		"FromBodySignature":     credentials.FromBodySignature,
		"FromMessageSignature":  credentials.FromMessageSignature,
	},
	Checks: map[string]kernel.Check{
		"Server": checkServer, "Api": checkAPI,
		"FromBodySignature": credentials.CheckBodySignature, "FromMessageSignature": credentials.CheckMessageSignature,
	},
}
