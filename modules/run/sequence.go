package run

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type sequenceConfig struct {
	With    *kernel.Scoped
	Targets []*kernel.Ref
	Steps   kernel.Steps
	Outputs kernel.Template
}

func newSequence(_ context.Context, r *kernel.Resource, config sequenceConfig) (kernel.Instance, error) {
	return job{func(ctx context.Context, inputs *value.Map) (any, error) {
		var steps *value.Map
		err := config.With.Open(ctx, r, func(scope *expr.Scope) (err error) {
			for _, target := range config.Targets {
				if err := target.In(scope).Run(ctx); err != nil {
					return err
				}
			}
			steps, err = config.Steps.Run(ctx, scope.With("inputs", inputs))
			return err
		})
		if err != nil {
			return nil, err
		}
		return result(ctx, config.Outputs, r.Scope().With("inputs", inputs), steps)
	}}, nil
}
