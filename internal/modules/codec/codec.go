// Package codec declares the abstract kinds that encoders and decoders extend.
package codec

import (
	_ "embed"

	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "codec".
var Module = kernel.Module{Name: "codec", Versions: "<0.10.0", Manifest: manifest}
