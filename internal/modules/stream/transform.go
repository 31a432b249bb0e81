package stream

import (
	"context"
	"fmt"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// invalidValue returns the error for a field of a stage that is blank, or gives the wrong type.
func invalidValue(r *kernel.Resource, format string, args ...any) error {
	return fault.Throw("ERR_INVALID_VALUE", "%s '%s': %s", r.Declaration().KindName, r.Name(), fmt.Sprintf(format, args...))
}

// each returns the stream of what work makes of each item, which it also sees as `item` and `index`. What
// the work allocates counts only until it is done, so a stream may be of any length.
func each(call flow.Call, work func(ctx context.Context, item any, scope *expr.Scope) (any, error)) *value.Stream {
	var index int64
	return value.NewStream(func(ctx context.Context) (any, error) {
		item, err := flow.Next(ctx, call.Input)
		if err != nil {
			return nil, err
		}
		scope := call.Scope().With("item", item).With("index", index)
		index++
		ctx, turn := expr.NewTurn(ctx)
		defer turn.End(nil)
		return work(ctx, item, scope)
	}, call.Input.Close)
}

func mapItems(_ context.Context, call flow.Call, config struct{ Value kernel.Template }) (any, error) {
	if !config.Value.IsSet() {
		return nil, invalidValue(call.Resource, "`value` is blank")
	}
	return flow.Output(each(call, func(ctx context.Context, _ any, scope *expr.Scope) (any, error) {
		return config.Value.Eval(ctx, scope)
	})), nil
}

func flatMap(_ context.Context, call flow.Call, config struct{ Values kernel.Template }) (any, error) {
	if !config.Values.IsSet() {
		return nil, invalidValue(call.Resource, "`values` is blank")
	}
	lists := each(call, func(ctx context.Context, _ any, scope *expr.Scope) (any, error) {
		return config.Values.Eval(ctx, scope)
	})
	var pending []any
	var held flow.Held
	return flow.Output(value.NewStream(func(ctx context.Context) (any, error) {
		for len(pending) == 0 {
			values, err := lists.Next(ctx)
			if err != nil {
				return nil, err
			}
			list, isList := values.([]any)
			if !isList {
				return nil, invalidValue(call.Resource, "`values` must give an array, and gave %s; [] drops an item", value.TypeName(values))
			}
			if err := held.Replace(ctx, list); err != nil {
				return nil, err
			}
			pending = list
		}
		next := pending[0]
		pending = pending[1:]
		return next, nil
	}, lists.Close)), nil
}

type scanConfig struct{ Initial, Accumulate, Emit kernel.Template }

func scan(ctx context.Context, call flow.Call, config scanConfig) (any, error) {
	if !config.Accumulate.IsSet() {
		return nil, invalidValue(call.Resource, "`accumulate` is blank")
	}
	state, err := config.Initial.Eval(ctx, call.Scope())
	if err != nil {
		return nil, err
	}
	emitted := each(call, func(ctx context.Context, _ any, scope *expr.Scope) (_ any, err error) {
		state, err = config.Accumulate.Eval(ctx, scope.With("acc", state))
		if err != nil || !config.Emit.IsSet() {
			return state, err
		}
		return config.Emit.Eval(ctx, scope.With("acc", state))
	})
	var held flow.Held
	return flow.Output(value.NewStream(func(ctx context.Context) (any, error) {
		item, err := emitted.Next(ctx)
		if err != nil {
			return nil, err
		}
		return item, held.Replace(ctx, state)
	}, emitted.Close)), nil
}

type tapConfig struct {
	Invoke       *kernel.Ref
	Inputs, When kernel.Template
}

func tap(_ context.Context, call flow.Call, config tapConfig) (any, error) {
	return flow.Output(each(call, func(ctx context.Context, item any, scope *expr.Scope) (any, error) {
		if wanted, err := holds(ctx, call.Resource, config.When, scope); err != nil || !wanted {
			return item, err
		}
		inputs, err := config.Inputs.Inputs(ctx, scope)
		if err != nil {
			return nil, err
		}
		_, err = config.Invoke.Invoke(ctx, inputs)
		return item, err
	})), nil
}

// holds evaluates a `when`, which must give a boolean. An absent one holds.
func holds(ctx context.Context, r *kernel.Resource, when kernel.Template, scope *expr.Scope) (bool, error) {
	if !when.IsSet() {
		return true, nil
	}
	verdict, err := when.Eval(ctx, scope)
	wanted, isBool := verdict.(bool)
	if err == nil && !isBool {
		err = invalidValue(r, "`when` must give a boolean, and gave %s", value.TypeName(verdict))
	}
	return wanted, err
}
