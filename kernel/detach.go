package kernel

import (
	"context"
	"sync"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/tracing"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Each detached task has a budget of its own, so a chain of short tasks that detach more would never
// count as busy. From this generation on, a task queues for a processor before it starts.
const firstQueuedGeneration = 3

// generationKey holds how many times work was detached on the way to a task.
type generationKey struct{}

// Detach runs work in the background, outside the call that asks for it: it inherits no
// cancellation and no transaction. Teardown waits a while for it. A failure is logged.
func (r *Resource) Detach(work func(ctx context.Context) error) error {
	return r.DetachFrom(r.lifetime, nil, work)
}

// DetachFrom is Detach for work that a manifest asks for. The inputs outlive the caller, so they are
// charged to the task, which is refused if they do not fit.
func (r *Resource) DetachFrom(caller context.Context, inputs *value.Map, work func(ctx context.Context) error) error {
	if r.lifetime.Err() != nil {
		return cancellation(r.lifetime)
	}
	generation, _ := caller.Value(generationKey{}).(int)
	generation++
	// The task stays in the trace of what caused it.
	traced := tracing.With(r.lifetime, tracing.From(caller))
	ctx, done, err := r.Begin(context.WithValue(traced, generationKey{}, generation))
	if err != nil {
		return err
	}
	if err := expr.SpendOn(ctx, inputs, value.MaxBytes); err != nil {
		done()
		return err
	}
	release := r.detached.Take()
	go func() {
		defer release()
		defer done()
		if budget := expr.BudgetOf(ctx); budget != nil && generation >= firstQueuedGeneration {
			budget.Queue(ctx)
			ctx = BeforeWaiting(ctx, sync.OnceFunc(budget.Yield))
		}
		if err := r.guard(ctx, work); err != nil && ctx.Err() == nil {
			r.Logger().ErrorContext(ctx, "Detached work failed", "error", fault.Describe(r.app.shown(r.node.locate(err), fault.ExecutionFailed)))
		}
	}()
	return nil
}
