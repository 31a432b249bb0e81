package expr

import (
	"context"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// Budget bounds what one inbound call may do, in all its goroutines. A unit of work is about one
// operator, or one item visited. Bytes count all that is allocated, whether or not it is kept.
type Budget struct {
	maxWork, maxBytes int64
	work, bytes       atomic.Int64
}

type budgetKey struct{}

// NewBudget returns a budget that allows so much work and so many bytes.
func NewBudget(work, bytes int64) *Budget { return &Budget{maxWork: work, maxBytes: bytes} }

// WithBudget returns a context whose evaluations are charged to budget.
func WithBudget(ctx context.Context, budget *Budget) context.Context {
	return context.WithValue(ctx, budgetKey{}, budget)
}

// Spend charges the budget in ctx, if there is one. It fails from the moment that the budget is
// exceeded.
func Spend(ctx context.Context, work, bytes int64) error {
	budget, _ := ctx.Value(budgetKey{}).(*Budget)
	switch {
	case budget == nil:
		return nil
	case budget.work.Add(work) > budget.maxWork:
		return fault.Limit("one call has a budget of %d units of work", budget.maxWork)
	case budget.bytes.Add(bytes) > budget.maxBytes:
		return fault.Limit("one call has a budget of %d bytes of memory", budget.maxBytes)
	}
	return nil
}
