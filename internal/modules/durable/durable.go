// Package durable has what the steps of a durable run use, whichever module runs them.
package durable

import (
	"context"
	_ "embed"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/replay"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "durable".
var Module = kernel.Module{
	Name:     "durable",
	Versions: "<0.5.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Sleep":      kernel.Configured(newSleep),
		"Await":      kernel.Configured(newAwait),
		"Idempotent": kernel.Configured(newIdempotent),
		"Value":      kernel.Configured(newValue),
	},
}

// enterRun returns the place in its run of a resource that works only inside one.
func enterRun(ctx context.Context, r *kernel.Resource) (*replay.Cursor, error) {
	at := kernel.EnterBody(ctx)
	if at == nil {
		return nil, fault.Throw("ERR_DURABLE_NO_RUN", "%s '%s' was called outside a workflow", r.Declaration().KindName, r.Name())
	}
	return at, nil
}

func newValue(_ context.Context, r *kernel.Resource, config struct{ Value kernel.Template }) (kernel.Instance, error) {
	return kernel.Func[*value.Map](func(ctx context.Context, inputs *value.Map) (any, error) {
		at, err := enterRun(ctx, r)
		if err != nil {
			return nil, err
		}
		pinned, err := at.Pin(ctx, "@value", func() (any, error) { return config.Value.Eval(ctx, r.Scope().With("inputs", inputs)) })
		if err != nil {
			return nil, err
		}
		return pinned, at.Flush(ctx)
	}), nil
}

type idempotentConfig struct {
	Reason string
	Steps  kernel.Steps
	Inputs kernel.Template
}

type idempotent struct {
	kernel.NoInit
	idempotentConfig
	r *kernel.Resource
}

func newIdempotent(_ context.Context, r *kernel.Resource, config idempotentConfig) (kernel.Instance, error) {
	return &idempotent{idempotentConfig: config, r: r}, nil
}

func (i *idempotent) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	forwarded, err := i.Inputs.Inputs(ctx, i.r.Scope().With("inputs", inputs))
	if err != nil {
		return nil, err
	}
	zone := replay.Zone{Kind: i.r.Declaration().KindName, Resource: i.r.Name(), Idempotent: i.Reason}
	return kernel.EnterBody(ctx).InZone(ctx, zone, func(inside *replay.Cursor) (any, error) {
		steps, err := i.Steps.Run(inside.Attach(ctx), i.r.Scope().With("inputs", forwarded))
		return value.MapOf("steps", steps), err
	})
}

func (i *idempotent) Snapshot() (*value.Map, error) { return value.MapOf("reason", i.Reason), nil }
