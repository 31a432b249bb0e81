// Package run is control flow: sequences, loops, decision tables and computed values.
package run

import (
	"context"
	_ "embed"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "run".
var Module = kernel.Module{
	Name:     "run",
	Versions: "<0.35.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Sequence":   kernel.Configured(newSequence),
		"Choice":     kernel.Configured(newChoice),
		"Loop":       kernel.Configured(newLoop),
		"Iteration":  kernel.Configured(newIteration),
		"Projection": kernel.Configured(newProjection),
		"Detach":     kernel.Configured(newDetach),
	},
}

func newSequence(_ context.Context, r *kernel.Resource, config kernel.SequenceConfig) (kernel.Instance, error) {
	sequence := kernel.NewSequence(r, config)
	sequence.ClosesOnReturn = !r.Follows(scopeOutlivesCall)
	return sequence, nil
}

// operation is an instance that is one function of its inputs.
type operation func(ctx context.Context, inputs *value.Map) (any, error)

func (operation) Init(context.Context) error { return nil }

func (o operation) Invoke(ctx context.Context, inputs *value.Map) (any, error) { return o(ctx, inputs) }

// job is an operation that can be a target too.
type job struct{ operation }

func (j job) Run(ctx context.Context) error {
	_, err := j.operation(ctx, value.NewMap(0))
	return err
}

// result returns what a body of steps gives: its outputs if it declares them, or else its steps.
func result(ctx context.Context, outputs kernel.Template, scope *expr.Scope, steps *value.Map) (any, error) {
	if !outputs.IsSet() {
		return steps, nil
	}
	return outputs.Eval(ctx, scope.With("steps", steps))
}

// asNumber reads a count that came as text, as from a query. Anything else is returned as it is.
func asNumber(count any) any {
	if text, isText := count.(string); isText {
		if number, err := kernel.ParseEnvironmentValue(text, "number"); err == nil {
			return number
		}
	}
	return count
}

type fallback struct{ When, Value kernel.Template }

// recovering returns an operation that runs work with `inputs` in scope, and turns its failure into
// the first fallback that applies.
func recovering(r *kernel.Resource, catches []fallback, work func(context.Context, *expr.Scope) (any, error)) operation {
	return func(ctx context.Context, inputs *value.Map) (any, error) {
		scope := r.Scope().With("inputs", inputs)
		result, failure := work(ctx, scope)
		if !kernel.Catchable(ctx, failure) {
			return result, failure
		}
		scope = scope.With("error", kernel.Caught(ctx, failure, r.Name()))
		for _, entry := range catches {
			applies, err := entry.When.Holds(ctx, scope)
			if err != nil {
				return nil, err
			}
			if applies {
				return entry.Value.Eval(ctx, scope)
			}
		}
		return nil, failure
	}
}

func newDetach(_ context.Context, r *kernel.Resource, config struct{ Invoke *kernel.Ref }) (kernel.Instance, error) {
	return operation(func(caller context.Context, inputs *value.Map) (any, error) {
		return value.MapOf("detached", true), r.DetachFrom(caller, inputs, func(ctx context.Context) error {
			_, err := config.Invoke.Invoke(ctx, inputs)
			return err
		})
	}), nil
}
