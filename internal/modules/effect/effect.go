// Package effect lets a manifest change the outside world, and say how to take the change back.
package effect

import (
	"context"
	"crypto/rand"
	_ "embed"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "effect".
var Module = kernel.Module{
	Name:        "effect",
	Versions:    "<0.3.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Action": kernel.Configured(newAction)},
}

type actionConfig struct {
	Key      string
	Inputs   *value.Map
	Do, Undo kernel.Steps
	Outputs  kernel.Template
}

type action struct {
	actionConfig
	r *kernel.Resource
	// declared is the record as it would be before a first `do`.
	declared effects.Record
	outputs  any
}

func newAction(ctx context.Context, r *kernel.Resource, config actionConfig) (kernel.Instance, error) {
	if config.Key == "" {
		config.Key = r.Identity()
	}
	inputs, err := value.AppendJSON(nil, config.Inputs.Clone())
	if err != nil {
		return nil, err
	}
	a := &action{actionConfig: config, r: r}
	a.declared, err = r.Declare(ctx, "action/"+config.Key, effects.Record{
		State: effects.Pending, Description: "action " + config.Key,
		Steps: &effects.StepsRecord{Inputs: inputs, Secrets: secretsIn(r, config.Inputs)},
	})
	return a, err
}

func (a *action) Init(ctx context.Context) error {
	switch durable := a.r.Host().Durable; {
	case durable.Ledger == nil:
		return a.doForThisProcess(ctx)
	case durable.Resumed:
		return a.resume(durable)
	default:
		return a.doOnce(ctx, durable.Ledger)
	}
}

func (a *action) Snapshot() (*value.Map, error) { return value.MapOf("outputs", a.outputs), nil }

// Provide returns the outputs.
func (a *action) Provide(context.Context) (any, error) { return a.outputs, nil }

// doForThisProcess makes the action an ordinary effect, where there is no ledger.
func (a *action) doForThisProcess(ctx context.Context) error {
	record := a.declared
	record.ID = rand.Text()
	_, err := a.r.Effect(ctx, record.Description, func(context.Context) (effects.Inverse, error) {
		return func(ctx context.Context) error {
			scope, err := a.scopeOf(record)
			if err == nil {
				_, err = a.Undo.Run(ctx, scope)
			}
			return err
		}, nil
	})
	if err != nil {
		return err
	}
	done, err := a.do(ctx, record)
	if err != nil {
		return err
	}
	record = done
	return a.show(done)
}

// do runs the steps, and returns the record with their outputs.
func (a *action) do(ctx context.Context, record effects.Record) (effects.Record, error) {
	scope, err := a.scopeOf(record)
	if err != nil {
		return record, err
	}
	steps, err := a.Do.Run(ctx, scope)
	if err != nil {
		return record, err
	}
	outputs, err := a.Outputs.Inputs(ctx, scope.With("steps", steps))
	if err != nil {
		return record, err
	}
	done := effects.StepsRecord{Inputs: record.Steps.Inputs, Secrets: secretsIn(a.r, []any{a.Inputs, outputs})}
	done.Outputs, err = value.AppendJSON(nil, outputs)
	record.State, record.Steps = effects.Done, &done
	return record, err
}

// show publishes the outputs as they were recorded, so that they read the same after a restart.
func (a *action) show(record effects.Record) (err error) {
	a.r.Secrets().Add(value.List(record.Steps.Secrets))
	a.outputs, err = value.ParseJSON(record.Steps.Outputs)
	return err
}

func (a *action) scopeOf(record effects.Record) (*expr.Scope, error) {
	variables, err := variablesOf(record)
	scope := a.r.Scope()
	for name, v := range variables.All() {
		scope = scope.With(name, v)
	}
	return scope, err
}

func variablesOf(record effects.Record) (*value.Map, error) {
	inputs, err := value.ParseJSON(record.Steps.Inputs)
	var outputs any
	if err == nil && record.Steps.Outputs != nil {
		outputs, err = value.ParseJSON(record.Steps.Outputs)
	}
	return value.MapOf("inputs", inputs, "outputs", outputs, "effect", value.MapOf("id", record.ID)), err
}

// secretsIn returns the texts that hold a secret. They stay secret after it has been rotated.
func secretsIn(r *kernel.Resource, v any) (secrets []string) {
	for leaf := range value.Leaves(v) {
		if text, isText := leaf.(string); isText && r.Secrets().Text(text) != text {
			secrets = append(secrets, text)
		}
	}
	return secrets
}
