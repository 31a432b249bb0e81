package httpdispatch

import (
	"context"
	"errors"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// ErrUncaught is the error of Catch when no entry applies.
var ErrUncaught = errors.New("no entry of `catches` applies")

// Failure is an error that a handler threw, from which the transport has removed secrets.
type Failure struct {
	*fault.Error
	// Variable is the value of `error`.
	Variable *value.Map
	// Detail returns its text for people, in the client's language, or "". It is called only if that is
	// needed, because the response then varies by language.
	Detail func() string
}

func (f Failure) problem(status int) Problem {
	return Problem{Status: status, Detail: f.Detail(), Code: f.Code, Data: f.Data}
}

// Catch renders a failure. scope holds `request`, and accept is the Accept header.
func (o Outcomes) Catch(ctx context.Context, scope *expr.Scope, failure Failure, accept string) (Response, error) {
	scope = scope.With("error", failure.Variable)
	// Each entry has a `problem` of its own, with its status.
	scopeOf := func(outcome *Outcome) *expr.Scope {
		if outcome.readsProblem {
			return scope.With("problem", failure.problem(outcome.Status).members())
		}
		return scope
	}
	outcome, err := choose(ctx, o.Catches, scopeOf)
	if err != nil {
		return Response{}, err
	}
	if outcome == nil || (failure.Selectable && !outcome.when.IsSet()) {
		return Response{}, ErrUncaught
	}
	content := negotiate(outcome.Content, accept)
	if content == nil && len(outcome.Content) > 0 {
		if !o.rules.Problems {
			return o.notAcceptable(outcome), nil
		}
		content = &outcome.Content[0]
	}
	return outcome.render(ctx, scopeOf(outcome), content, func() (Response, error) {
		if o.rules.Problems {
			return failure.problem(outcome.Status).Response(), nil
		}
		return Plain(0, value.MapOf("error", failure.Variable.Without("displayMessage"))), nil
	})
}
