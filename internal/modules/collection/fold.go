package collection

import (
	"context"
	"errors"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type fold struct{ Collection, Initial, While, Accumulate, Value kernel.Template }

var errFoldStopped = errors.New("while is false")

func newFold(ctx context.Context, r *kernel.Resource, config fold) (kernel.Instance, error) {
	if !config.Value.IsSet() {
		return nil, fault.Throw("INVALID_VALUE", "`value` is empty: to return the last state as it is, write !cel acc")
	}
	return newOperation(ctx, r, config)
}

func (f fold) apply(ctx context.Context, scope *expr.Scope) (any, error) {
	items, err := evalList(ctx, "collection", f.Collection, scope)
	if err != nil {
		return nil, err
	}
	state, err := f.Initial.Eval(ctx, scope)
	if err != nil {
		return nil, err
	}
	// Only the last state stays in memory, and so in the budget.
	ctx, memory := expr.NewTurn(ctx)
	err = each(ctx, scope, "item", items, func(scope *expr.Scope, _ any) error {
		memory.Next(state)
		scope = scope.With("acc", state)
		err := f.checkWhile(ctx, scope)
		if err == nil {
			state, err = f.Accumulate.Eval(ctx, scope)
		}
		return err
	})
	if err != nil && !errors.Is(err, errFoldStopped) {
		return nil, err
	}
	return f.Value.Eval(ctx, scope.With("acc", state).With("items", items))
}

func (f fold) checkWhile(ctx context.Context, scope *expr.Scope) error {
	if !f.While.IsSet() {
		return nil
	}
	verdict, err := f.While.Eval(ctx, scope)
	switch holds, isBool := verdict.(bool); {
	case err != nil:
		return err
	case !isBool:
		index, _ := scope.Lookup("index")
		return fault.Throw("ERR_INVALID_PREDICATE", "`while` gave %s at element %v, expected a boolean", value.TypeName(verdict), index)
	case !holds:
		return errFoldStopped
	}
	return nil
}
