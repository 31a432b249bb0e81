package run

import (
	"context"
	"math"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/replay"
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
	at := kernel.EnterBody(ctx)
	limit, err := replay.Decide(ctx, at, "@limit", func() (float64, error) { return l.limit(ctx, outer) })
	if err != nil {
		return nil, err
	}
	var previous any
	steps := value.NewMap(0)
	ctx, memory := expr.NewTurn(ctx)
	for turn := int64(0); ; turn++ {
		scope := outer.With("iteration", turn).With("previous", previous)
		body, again, err := at.Again(ctx, turn, func() (bool, error) {
			if float64(turn) >= limit {
				return false, nil
			}
			return l.Condition.Holds(ctx, scope)
		})
		if err != nil {
			return nil, err
		}
		if !again {
			return result(ctx, l.Outputs, scope, steps)
		}
		if steps, err = l.Steps.Run(body.Attach(ctx), scope); err != nil {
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
