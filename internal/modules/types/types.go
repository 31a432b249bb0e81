// Package types is the module "type", which gives Telo.JsonSchema its older name.
package types

import (
	_ "embed"

	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "type".
var Module = kernel.Module{Name: "type", Versions: "<0.14.0", Manifest: manifest}
