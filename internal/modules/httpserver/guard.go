package httpserver

import (
	"context"
	"errors"
	"fmt"

	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// guard is called for each request to a route of its mount, before the body is read.
type guard struct {
	r       *kernel.Resource
	target  *kernel.Ref
	inputs  kernel.Template
	intake  *intake
	catches *catcher
}

// newGuard returns nil for a mount that has none.
func newGuard(ctx context.Context, r *kernel.Resource, written *value.Map) (_ *guard, err error) {
	if written == nil {
		return nil, nil //nolint:nilnil // There is no guard.
	}
	g := &guard{r: r, inputs: kernel.NewTemplate(written.At("inputs")), intake: headIntake(r, written.At("inputs"))}
	if g.target, _ = written.At("invoke").(*kernel.Ref); g.target == nil {
		return nil, errors.New("guard: `invoke` names no resource")
	}
	if g.catches, err = newCatcher(ctx, r, written); err != nil {
		return nil, fmt.Errorf("guard: %w", err)
	}
	return g, nil
}

// check admits the request only if the guard returns.
func (g *guard) check(ctx context.Context, x *exchange) error {
	request, err := g.intake.read(ctx, x)
	if err != nil {
		return err
	}
	inputs, err := g.inputs.Inputs(ctx, g.r.Scope().With("request", request))
	if err != nil {
		return err
	}
	result, err := g.target.Invoke(ctx, inputs)
	if err != nil {
		return g.catches.catch(ctx, x, err)
	}
	if unread := httpdispatch.OutputOf(result); unread != nil {
		unread.Close()
	}
	x.admitted = true
	return nil
}
