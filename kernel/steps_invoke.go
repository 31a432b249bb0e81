package kernel

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/replay"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type invokeStep struct {
	Invoke          *Ref
	When            predicate
	Inputs, Timeout Template
	Retry           stepRetry
}

// stepRetry is a step's `retry`. Its `retryAfter` is kept apart, because it is evaluated after each failure.
type stepRetry struct{ policy, after Template }

func (r *stepRetry) DecodeValue(written any) error {
	if fields, _ := written.(*value.Map); fields.Has("retryAfter") {
		r.after, written = NewTemplate(fields.At("retryAfter")), fields.Without("retryAfter")
	}
	r.policy = NewTemplate(written)
	return nil
}

// wait returns how long to wait after a failure: what it asks for through `retryAfter`, or else the backoff.
func (r stepRetry) wait(ctx context.Context, policy RetryPolicy, retries int, scope *expr.Scope) (time.Duration, error) {
	asked, err := r.after.Eval(ctx, scope)
	if err != nil || asked == nil {
		return policy.Backoff(retries), err
	}
	wait, isDuration := asked.(time.Duration)
	if written, isConstant := r.after.Constant(); isConstant {
		wait, err = value.AsDuration(written)
		isDuration = err == nil
	}
	if !isDuration || wait < 0 {
		return 0, fault.Throw("ERR_INVALID_VALUE", "retry.retryAfter must give null or a duration that is not negative, and gave %s", value.TypeName(asked))
	}
	return min(wait, policy.maxDelay()), nil
}

func (s *invokeStep) execute(ctx context.Context, f flow, name string) error {
	variables := f.variables()
	wanted, err := f.at.Guard(ctx, s.When.IsSet(), func() (bool, error) { return s.When.allows(ctx, variables) })
	if !wanted || err != nil {
		return err
	}
	result, err := f.at.Perform(ctx, func() (any, error) { return s.call(ctx, f, variables, name) })
	if err == nil {
		f.record(name, result)
	}
	return err
}

func (s *invokeStep) call(ctx context.Context, f flow, variables *expr.Scope, name string) (result any, _ error) {
	inputs, err := f.at.Inputs(ctx, func() (*value.Map, error) { return s.Inputs.Inputs(ctx, variables) })
	if err != nil {
		return nil, err
	}
	if s.Invoke == nil {
		return nil, fault.New(fault.ResourceNotFound, "step '%s' has nothing to invoke", name)
	}
	target := s.Invoke.In(f.scope)
	if s.Retry.policy.IsSet() || s.Timeout.IsSet() {
		result, err = s.invokeWithRetries(ctx, f.at, target, inputs, variables, name)
	} else {
		result, err = invokeOnce(ctx, f.at, target, inputs)
	}
	if err != nil {
		return nil, locateAtCaller(err, target)
	}
	return result, nil
}

// locateAtCaller moves the failure of a built-in module's own instance, such as Console.writeLine, to the
// step that called it. Its only other place is the import, which all its callers share.
func locateAtCaller(err error, target *Ref) error {
	called, unresolved := target.Resource()
	if unresolved != nil || called.node.in.block.Module.Builtin == nil || target.from.block.Module.Builtin != nil {
		return err
	}
	located := fault.From(err)
	if located.At != called.node.at() {
		return err
	}
	located.At = target.decl.At
	return located
}

func invokeOnce(ctx context.Context, at *replay.Cursor, target *Ref, inputs *value.Map) (any, error) {
	ctx, err := at.Call(ctx, 0)
	if err != nil {
		return nil, err
	}
	return target.Invoke(ctx, inputs)
}

// invokeWithRetries applies the step's retry policy, and its timeout to each attempt. A durable run records
// each pause between attempts, so a worker that takes the run over goes on counting where the last one stopped.
func (s *invokeStep) invokeWithRetries(
	ctx context.Context, at *replay.Cursor, target *Ref, inputs *value.Map, variables *expr.Scope, name string,
) (any, error) {
	policy, err := Eval[RetryPolicy](ctx, s.Retry.policy, variables)
	if err != nil {
		return nil, err
	}
	timeout, err := Eval[time.Duration](ctx, s.Timeout, variables)
	if err != nil {
		return nil, err
	}
	retries, err := at.Retries(ctx, target.Name())
	if err != nil {
		return nil, err
	}
	for ; ; retries++ {
		attempt, err := at.Call(ctx, retries)
		if err != nil {
			return nil, err
		}
		result, err := invokeWithin(attempt, timeout, target, inputs, name)
		if retries >= policy.Attempts || !Catchable(ctx, err) || !policy.retriesOn(fault.CodeOf(err)) {
			return result, err
		}
		failure := Caught(ctx, err, name)
		wait, err := s.Retry.wait(ctx, policy, retries, variables.With("error", failure))
		if err != nil {
			return nil, err
		}
		if at != nil {
			err = at.Pause(ctx, target.Name(), retries, wait)
		} else {
			err = target.from.app.host.Clock.Sleep(ctx, wait)
		}
		if err != nil && ctx.Err() != nil {
			err = fault.From(cancellation(ctx)).WithData(value.MapOf("pendingFailure", failure))
		}
		if err != nil {
			return nil, err
		}
	}
}

func invokeWithin(ctx context.Context, timeout time.Duration, target *Ref, inputs *value.Map, step string) (any, error) {
	if timeout == 0 {
		return target.Invoke(ctx, inputs)
	}
	expired := fault.Throw(fault.StepTimeout, "step '%s' exceeded its timeout of %dms", step, timeout.Milliseconds()).
		WithData(value.MapOf("step", step, "timeout", float64(timeout.Milliseconds())))
	// The context is cancelled only by the timer, because a stream in the result may still need it.
	attempt, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(timeout, func() { cancel(expired) })
	result, err := target.Invoke(attempt, inputs)
	timer.Stop()
	if err != nil && errors.Is(context.Cause(attempt), expired) {
		return nil, expired
	}
	if !holdsStream(result) {
		cancel(nil)
	}
	return result, err
}

func holdsStream(result any) bool {
	for leaf := range value.Leaves(result) {
		if _, isStream := leaf.(*value.Stream); isStream {
			return true
		}
	}
	return false
}

// RetryPolicy is a telo://manifest#/$defs/RetryPolicy.
type RetryPolicy struct {
	// Attempts is the number of retries, so the first attempt does not count.
	Attempts     int
	InitialDelay *time.Duration
	// Delay is the older spelling of InitialDelay.
	Delay        *time.Duration
	MaxDelay     *time.Duration
	Factor       float64
	Jitter       string
	NonRetryable []string
}

// Backoff returns how long to wait when a call has been retried so many times already.
func (p RetryPolicy) Backoff(retries int) time.Duration {
	first := *cmp.Or(p.InitialDelay, p.Delay, new(250*time.Millisecond))
	if first == 0 {
		return 0
	}
	delay := min(float64(first)*math.Pow(cmp.Or(p.Factor, 2), float64(retries)), float64(p.maxDelay()))
	if p.Jitter != "none" {
		delay *= rand.Float64() //nolint:gosec // Jitter needs no secrecy.
	}
	return time.Duration(delay)
}

func (p RetryPolicy) maxDelay() time.Duration { return *cmp.Or(p.MaxDelay, new(32*time.Second)) }

// retriesOn reports whether a failure is worth another attempt. One that would repeat exactly is not.
func (p RetryPolicy) retriesOn(code string) bool {
	switch code {
	case fault.Cancelled, fault.InputInvalid, fault.OutputInvalid, fault.ContractUnresolvable, fault.FunctionFailed,
		fault.ResourceNotFound, fault.NotInvokable, fault.LimitExceeded:
		return false
	}
	return !slices.Contains(p.NonRetryable, code)
}
