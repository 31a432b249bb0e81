// Package app runs an application inside another.
package app

import (
	_ "embed"

	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "app".
var Module = kernel.Module{
	Name:        "app",
	Versions:    "<0.8.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Instance": kernel.Configured(newInstance)},
}
