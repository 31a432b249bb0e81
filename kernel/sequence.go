package kernel

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/replay"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// SequenceConfig is the configuration of a Telo.Sequence.
type SequenceConfig struct {
	With    *Scoped
	Targets []*Ref
	Steps   Steps
	Outputs Template
}

// Sequence is the instance of a Telo.Sequence.
type Sequence struct {
	NoInit
	// ClosesOnReturn tears `with` down when a call returns, even if its result holds unread streams.
	ClosesOnReturn bool

	config SequenceConfig
	r      *Resource
}

// NewSequence returns the instance that runs a configuration's steps.
func NewSequence(r *Resource, config SequenceConfig) *Sequence {
	return &Sequence{config: config, r: r}
}

func newSequence(_ context.Context, r *Resource, config SequenceConfig) (Instance, error) {
	return NewSequence(r, config), nil
}

// Run runs the sequence as a target. It does not evaluate `outputs`: nobody reads them, and they may need
// inputs that a target is not given.
func (s *Sequence) Run(ctx context.Context) error {
	inputs, err := s.r.acceptInputs(ctx, value.NewMap(0))
	if err != nil {
		// The inputType requires inputs, which a target lacks. The steps may not read them, so they still run.
		inputs = value.NewMap(0)
	}
	at := EnterBody(ctx)
	return s.config.With.Open(ctx, s.r, s.r.scope.With("inputs", inputs), func(scope *expr.Scope) error {
		_, err := s.perform(ctx, at, scope)
		return err
	})
}

func (s *Sequence) Invoke(ctx context.Context, inputs *value.Map) (result any, err error) {
	outer, at := s.r.scope.With("inputs", inputs), EnterBody(ctx)
	work := func(scope *expr.Scope) (any, error) {
		steps, err := s.perform(ctx, at, scope)
		if err != nil || !s.config.Outputs.IsSet() {
			return steps, err
		}
		return s.config.Outputs.Eval(ctx, outer.With("steps", steps))
	}
	if !s.ClosesOnReturn {
		return s.config.With.OpenForStreams(ctx, s.r, outer, work)
	}
	err = s.config.With.Open(ctx, s.r, outer, func(scope *expr.Scope) (err error) {
		result, err = work(scope)
		return err
	})
	return result, err
}

func (s *Sequence) perform(ctx context.Context, at *replay.Cursor, scope *expr.Scope) (*value.Map, error) {
	for i, target := range s.config.Targets {
		if err := target.In(scope).Run(at.Nth("@targets", int64(i)).Onward(ctx)); err != nil {
			return nil, err
		}
	}
	return s.config.Steps.Run(at.Below("").Attach(ctx), scope)
}

type valueConfig struct {
	Bindings Bindings
	Value    Template
}

// computedValue is the instance of a Telo.Value.
type computedValue struct {
	NoInit
	valueConfig
	scope *expr.Scope
}

func newValue(_ context.Context, r *Resource, config valueConfig) (Instance, error) {
	return &computedValue{valueConfig: config, scope: r.scope}, nil
}

func (v *computedValue) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	return v.Value.Eval(ctx, v.Bindings.Over(v.scope.With("inputs", inputs)))
}
