package kernel

import (
	"context"
	"time"

	"github.com/telo-operator/telo-operator/kernel/expr"
)

// Outlast runs work that must not be interrupted halfway, as part of the call in ctx.
//
// If that call is cancelled, Outlast returns at once, and the work goes on as a detached task: it counts as
// a call in flight, and gets the grace period at teardown. It keeps spending the caller's budget. If the
// application has no room for another call, Outlast waits for the work instead, and cancels it after the
// grace period.
func (r *Resource) Outlast(ctx context.Context, work func(context.Context) (any, error)) (any, error) {
	var (
		result any
		err    error
	)
	lasting, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	over := make(chan struct{})
	releaseBudget, release := expr.BudgetOf(ctx).Keep(), r.detached.Take()
	go func() {
		defer close(over)
		defer release()
		defer releaseBudget()
		defer context.AfterFunc(r.lifetime, func() { cancel(context.Cause(r.lifetime)) })() //nolint:contextcheck // Teardown ends it.
		defer r.catchPanic(&err)
		result, err = work(lasting)
	}()
	select {
	case <-over:
		if holdsStream(result) {
			// The stream still needs its context, which ends with the caller's as it would without Outlast.
			context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })
		} else {
			cancel(nil)
		}
		return result, err
	case <-ctx.Done():
	}

	refusal := r.Detach(func(context.Context) error {
		<-over
		cancel(context.Cause(ctx))
		return err
	})
	if refusal == nil {
		return nil, cancellation(ctx)
	}
	defer cancel(context.Cause(ctx))
	defer time.AfterFunc(r.app.host.Limits.Grace, func() { cancel(context.Cause(ctx)) }).Stop()
	<-over
	return result, err
}
