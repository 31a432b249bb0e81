package kernel

import (
	"context"
	"sync"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/tracing"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// firstQueuedGeneration is how deep tasks may detach each other before they must wait for a processor. A
// call queues for one only after much work, and each task has a budget of its own. Without this, an endless
// chain of short tasks would never queue.
const firstQueuedGeneration = 3

// generationKey holds how many times work was detached on the way to a task.
type generationKey struct{}

// Detach runs work in the background. The task is a call of its own: it has its own budget, counts as a
// call in flight, and inherits neither the caller's cancellation nor its transaction. Teardown waits for it
// for the grace period, and then cancels it. If work fails, the error is logged.
//
// Detach returns an error if the task cannot start, because the resource is torn down or a limit is
// reached.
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
			r.Logger().ErrorContext(ctx, "Detached work failed", "error", fault.Describe(r.app.userError(r.node.locate(err), fault.ExecutionFailed)))
		}
	}()
	return nil
}
