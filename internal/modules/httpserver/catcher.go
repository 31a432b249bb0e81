package httpserver

import (
	"context"
	"errors"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// catcher is the `catches` of an API, a server or a guard. A thrown error goes from a route's list to
// its API's and then to its server's, or from a guard's to its server's. A nil catcher takes none.
type catcher struct {
	r        *kernel.Resource
	intake   *intake
	outcomes httpdispatch.Outcomes
}

// newCatcher takes what has the field `catches`.
func newCatcher(ctx context.Context, r *kernel.Resource, holder *value.Map) (*catcher, error) {
	written := holder.List("catches")
	if len(written) == 0 {
		return nil, nil //nolint:nilnil // There is nothing to catch with.
	}
	outcomes, err := httpdispatch.Compile(ctx, r, value.MapOf("catches", written), scopeRules(r))
	return &catcher{r: r, intake: headIntake(r, written), outcomes: outcomes}, err
}

// catch answers for a failure that the list covers, and passes any other on.
func (c *catcher) catch(ctx context.Context, x *exchange, failure error) error {
	if c == nil || !x.mayCatch(ctx, failure) {
		return failure
	}
	request, err := c.intake.read(ctx, x)
	if err != nil {
		return err
	}
	return x.catch(ctx, c.outcomes, c.r.Scope().With("request", request), failure)
}

func (x *exchange) mayCatch(ctx context.Context, failure error) bool {
	thrown := fault.From(failure)
	return (thrown.Thrown || thrown.Selectable) && thrown.Code != fault.Cancelled && ctx.Err() == nil && x.status == 0
}

// catch is for a failure that mayCatch allows.
func (x *exchange) catch(ctx context.Context, outcomes httpdispatch.Outcomes, scope *expr.Scope, failure error) error {
	thrown := x.server.r.Secrets().Error(failure)
	variable := value.MapOf("code", thrown.Code, "message", thrown.Message)
	setIfGiven(variable, "data", thrown.Data)
	// The kernel leaves the field out for an application that does not know of it.
	if caught, _ := kernel.Caught(ctx, failure, "").(*value.Map); caught.Has("displayMessage") {
		variable.Set("displayMessage", caught.At("displayMessage"))
	}
	described := httpdispatch.Failure{Error: thrown, Variable: variable, Detail: func() string { return x.detailOf(thrown) }}
	response, err := outcomes.Catch(ctx, scope, described, x.header("Accept"))
	if errors.Is(err, httpdispatch.ErrUncaught) {
		return failure
	}
	if err != nil {
		return err
	}
	x.failure = failure
	return x.send(ctx, response)
}
