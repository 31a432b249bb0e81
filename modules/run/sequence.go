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

type sequence struct {
	kernel.NoInit
	sequenceConfig
	r *kernel.Resource
}

func newSequence(_ context.Context, r *kernel.Resource, config sequenceConfig) (kernel.Instance, error) {
	return &sequence{sequenceConfig: config, r: r}, nil
}

// Run leaves `outputs` alone: nobody reads them, and they may need inputs that a run does not have.
func (s *sequence) Run(ctx context.Context) error {
	_, err := s.perform(ctx, value.NewMap(0))
	return err
}

func (s *sequence) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	steps, err := s.perform(ctx, inputs)
	if err != nil {
		return nil, err
	}
	return result(ctx, s.Outputs, s.r.Scope().With("inputs", inputs), steps)
}

func (s *sequence) perform(ctx context.Context, inputs *value.Map) (steps *value.Map, err error) {
	err = s.With.Open(ctx, s.r, func(scope *expr.Scope) (err error) {
		for _, target := range s.Targets {
			if err := target.In(scope).Run(ctx); err != nil {
				return err
			}
		}
		steps, err = s.Steps.Run(ctx, scope.With("inputs", inputs))
		return err
	})
	return steps, err
}
