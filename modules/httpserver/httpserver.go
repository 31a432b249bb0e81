// Package httpserver serves HTTP: a Server listens, and routes requests to the mounts Api, Static and
// Reference.
package httpserver

import (
	_ "embed"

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
	},
	Checks: map[string]kernel.Check{"Server": checkServer, "Api": checkAPI},
}
