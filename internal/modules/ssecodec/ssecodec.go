// Package ssecodec writes and reads server-sent events.
package ssecodec

import (
	_ "embed"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "sse-codec".
var Module = kernel.Module{
	Name:        "sse-codec",
	Versions:    "<0.16.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Encoder": newEncoder, "Decoder": flow.Controller(decode)},
}
