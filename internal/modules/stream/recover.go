package stream

import (
	"context"
	"errors"
	"io"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type recoverConfig struct{ Value, When kernel.Template }

func recoverFailure(_ context.Context, call flow.Call, config recoverConfig) (any, error) {
	var recovered bool
	return flow.Output(value.NewStream(func(ctx context.Context) (any, error) {
		if recovered {
			return nil, io.EOF
		}
		item, failure := flow.Next(ctx, call.Input)
		if errors.Is(failure, io.EOF) || !kernel.Catchable(ctx, failure) || fault.CodeOf(failure) == fault.Cancelled {
			return item, failure
		}
		caught, _ := kernel.Caught(ctx, call.Secrets().Error(failure), "").(*value.Map)
		scope := call.Scope().With("error", value.MapOf("data", nil, "displayMessage", nil).Merge(caught.Without("step")))
		wanted, err := holds(ctx, call.Resource, config.When, scope)
		if err != nil {
			return nil, err
		}
		if !wanted {
			return nil, failure
		}
		recovered = true
		call.Logger().Error("A stream failed, and was ended with a last value", "error", fault.Describe(failure))
		return config.Value.Eval(ctx, scope)
	}, call.Input.Close)), nil
}
