// Package octetcodec passes bytes on as they are.
package octetcodec

import (
	"context"
	_ "embed"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "octet-codec".
var Module = kernel.Module{
	Name:        "octet-codec",
	Versions:    "<0.13.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Encoder": flow.Controller(encode), "Decoder": flow.Controller(decode)},
}

func encode(_ context.Context, call flow.Call) (any, error) {
	return flow.Output(call.OnlyBytes()), nil
}

func decode(ctx context.Context, call flow.Call) (any, error) {
	joined, err := flow.Join(ctx, call.OnlyBytes())
	return value.MapOf("bytes", joined), err
}
