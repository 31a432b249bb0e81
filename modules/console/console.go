// Package console reads standard input and writes standard output.
package console

import (
	"context"
	_ "embed"
	"io"

	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "console".
var Module = kernel.Module{
	Name:        "console",
	Versions:    "<0.19.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"WriteLine": kernel.Stateless(writeLine)},
}

func writeLine(_ context.Context, r *kernel.Resource, inputs struct{ Output string }) (any, error) {
	_, err := io.WriteString(r.Host().Stdout, inputs.Output+"\n")
	return inputs.Output, err
}
