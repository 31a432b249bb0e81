package run

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type choiceConfig struct {
	Bindings kernel.Bindings
	Choices  []fallback
	Default  *fallback
}

func newChoice(_ context.Context, r *kernel.Resource, config choiceConfig) (kernel.Instance, error) {
	return operation(func(ctx context.Context, inputs *value.Map) (any, error) {
		scope := config.Bindings.Over(r.Scope().With("inputs", inputs))
		for i, row := range config.Choices {
			verdict, err := row.When.Eval(ctx, scope)
			if err != nil {
				return nil, err
			}
			applies, isBool := verdict.(bool)
			if !isBool {
				return nil, fault.Throw("ERR_INVALID_PREDICATE", "choices[%d].when of '%s' gave %s, expected a boolean", i, r.Name(), value.TypeName(verdict))
			}
			if applies {
				return row.Value.Eval(ctx, scope)
			}
		}
		if config.Default == nil {
			return nil, fault.Throw("ERR_NO_MATCH", "no choice matched in '%s', and it has no default", r.Name())
		}
		return config.Default.Value.Eval(ctx, scope)
	}), nil
}
