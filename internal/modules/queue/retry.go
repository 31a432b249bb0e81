package queue

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

type retryPolicy struct {
	kernel.RetryPolicy
	RetryAfter kernel.Template
}

// allows reports whether another attempt may follow so many, the last of which failed with the code.
func (p retryPolicy) allows(made int, code string) bool {
	return made <= p.Attempts && !slices.Contains(p.NonRetryable, code)
}

// wait returns the delay after so many attempts. With an error, it is the backoff.
func (p retryPolicy) wait(ctx context.Context, made int, scope *expr.Scope) (time.Duration, error) {
	asked, err := kernel.Eval[*time.Duration](ctx, p.RetryAfter, scope)
	if err != nil || asked == nil {
		return p.Backoff(made - 1), err
	}
	return min(max(*asked, 0), *cmp.Or(p.MaxDelay, new(32*time.Second))), nil
}

// isHopeless reports whether every attempt would fail alike. A limit may only be met under load.
func isHopeless(err error) bool {
	switch fault.CodeOf(err) {
	case messageInvalid, fault.InputInvalid, fault.OutputInvalid, fault.ContractUnresolvable, fault.FunctionFailed, fault.ResourceNotFound, fault.NotInvokable:
		return true
	}
	return false
}
