package run

import (
	"context"
	"math"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const invalidLoop = "INVALID_LOOP"

type loop struct {
	Condition, MaxIterations, Outputs kernel.Template
	Steps                             kernel.Steps
	Catches                           []fallback
}

func newLoop(_ context.Context, r *kernel.Resource, config loop) (kernel.Instance, error) {
	if !config.Condition.IsSet() && !config.MaxIterations.IsSet() {
		return nil, fault.Throw(invalidLoop, "at least one of condition or maxIterations is required")
	}
	return job{recovering(r, config.Catches, config.run)}, nil
}

func (l loop) run(ctx context.Context, outer *expr.Scope) (any, error) {
	limit, err := l.limit(ctx, outer)
	if err != nil {
		return nil, err
	}
	var previous any
	steps := value.NewMap(0)
	ctx, memory := expr.NewTurn(ctx)
	for turn := int64(0); ; turn++ {
		scope := outer.With("iteration", turn).With("previous", previous)
		again := float64(turn) < limit
		if again {
			if again, err = l.Condition.Holds(ctx, scope); err != nil {
				return nil, err
			}
		}
		if !again {
			return result(ctx, l.Outputs, scope, steps)
		}
		if steps, err = l.Steps.Run(ctx, scope); err != nil {
			return nil, err
		}
		previous = steps
		memory.Next(steps)
	}
}

func (l loop) limit(ctx context.Context, scope *expr.Scope) (float64, error) {
	if !l.MaxIterations.IsSet() {
		return math.Inf(1), nil
	}
	written, err := l.MaxIterations.Eval(ctx, scope)
	limit, isNumber := value.AsFloat(asNumber(written))
	if err == nil && (!isNumber || limit < 0 || math.IsNaN(limit)) {
		err = fault.Throw(invalidLoop, "maxIterations must be a non-negative number")
	}
	return limit, err
}
