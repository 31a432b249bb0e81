package queue

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/tracing"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	messageInvalid         = "ERR_QUEUE_MESSAGE_INVALID"
	messageKey, attemptKey = "telo.queue.message.id", "telo.queue.delivery.attempt"
)

// handBack is the verdict for an attempt that was not given its chance.
var handBack = Verdict{State: Pending, Uncounted: true}

// delivery is what a worker does with one claim.
type delivery struct {
	*worker
	Claim
}

// run handles the message under ctx. It reaches the store under recording, which outlasts that.
func (d delivery) run(ctx, recording context.Context, claimed time.Time) {
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	ctx, span := d.r.Tracer().Serve(ctx, "process "+d.Queue.Name(), http.Header{"Traceparent": {d.Trace.Parent}, "Tracestate": {d.Trace.State}})
	span.Set(messageKey, d.ID)
	span.Set(attemptKey, int64(d.Attempt))

	stop := d.keep(recording, claimed, interrupt)
	verdict := d.decide(ctx)
	stop()

	switch {
	case verdict.Uncounted:
		span.Settle(tracing.Cancelled, "")
	case verdict.Failure != nil:
		span.Settle(tracing.Failed, verdict.Failure.Code)
	default:
		span.Settle(tracing.OK, "")
	}
	if verdict.Uncounted && errors.Is(context.Cause(ctx), ErrLost) {
		// The lapse counts as an attempt, so a message that always costs its lease ends up dead.
		d.r.Logger().Warn("Stopped a handler whose lease could not be kept", messageKey, d.ID, attemptKey, d.Attempt)
		return
	}
	d.record(recording, verdict)
}

func (d delivery) decide(ctx context.Context) Verdict {
	if d.Cancelled {
		return handBack
	}
	message, err := d.store.Format().read(ctx, d.Body, messageInvalid)
	scope := d.r.Scope().With("message", message).
		With("delivery", value.MapOf("messageId", d.ID, "attempt", int64(d.Attempt), "enqueuedAt", d.EnqueuedAt))
	switch {
	case d.Dying != nil:
		return d.bury(ctx, scope, *d.Dying)
	case d.Lapsed && !d.Retry.allows(d.Attempt-1, LeaseExpired.Code):
		return d.bury(ctx, scope, LeaseExpired)
	case err == nil:
		err = d.call(ctx, d.handler, scope)
	}
	switch {
	case err == nil:
		return Verdict{State: Completed}
	case ctx.Err() != nil:
		return handBack
	}
	failure := failureOf(ctx, err)
	if isHopeless(err) || !d.Retry.allows(d.Attempt, failure.Code) {
		return d.bury(ctx, scope, failure)
	}
	d.r.Logger().InfoContext(ctx, "An attempt failed", messageKey, d.ID, attemptKey, d.Attempt, "error", fault.Describe(err))
	delay, err := d.Retry.wait(ctx, d.Attempt, scope.With("error", failure.Value()))
	if err != nil {
		d.r.Logger().WarnContext(ctx, "Used the backoff, because `retryAfter` failed", messageKey, d.ID, "error", fault.Describe(err))
	}
	return Verdict{State: Pending, Delay: delay, Failure: &failure}
}

// bury lets a message die only once `onDead` has succeeded.
func (d delivery) bury(ctx context.Context, scope *expr.Scope, failure Failure) Verdict {
	if d.OnDead != nil {
		if err := d.call(ctx, *d.OnDead, scope.With("error", failure.Value())); err != nil {
			d.r.Logger().WarnContext(ctx, "`onDead` failed, and will be called again", messageKey, d.ID, "error", fault.Describe(err))
			// Even under a policy without delays, this must not spin.
			delay := max(d.Retry.Backoff(d.Attempt-1), shortestPause)
			return Verdict{State: Pending, Delay: delay, Failure: &failure, Dying: true, Uncounted: ctx.Err() != nil}
		}
	}
	return Verdict{State: Dead, Failure: &failure}
}

func (d delivery) call(ctx context.Context, h handler, scope *expr.Scope) error {
	expired := fault.Throw("ERR_QUEUE_TIMEOUT", "the attempt took longer than its timeout of %s", d.Timeout)
	ctx, stop := context.WithTimeoutCause(ctx, d.Timeout, expired)
	defer stop()
	inputs, err := h.Inputs.Inputs(ctx, scope)
	if err == nil {
		_, err = h.Invoke.Invoke(ctx, inputs)
	}
	if err != nil && errors.Is(context.Cause(ctx), expired) {
		return expired
	}
	return err
}

func failureOf(ctx context.Context, err error) Failure {
	caught, _ := kernel.Caught(ctx, err, "").(*value.Map)
	return Failure{Code: caught.Text("code"), Message: caught.Text("message"), Data: caught.At("data")}
}
