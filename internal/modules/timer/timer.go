// Package timer waits.
package timer

import (
	"context"
	_ "embed"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "timer".
var Module = kernel.Module{
	Name:        "timer",
	Versions:    "<0.11.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Delay": kernel.Stateless(delay)},
}

type delayInputs struct {
	Duration time.Duration
	Value    any
}

func delay(ctx context.Context, r *kernel.Resource, inputs delayInputs) (any, error) {
	return value.MapOf("value", inputs.Value), r.Host().Clock.Sleep(ctx, inputs.Duration)
}
