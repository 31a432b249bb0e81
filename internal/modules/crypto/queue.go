package crypto

import (
	"cmp"
	"context"
	"math"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// No hash may cost more than this, even without budgets: it cannot be interrupted, and a stored one names
// its own cost. The memory is the most that RFC 9106 recommends, and the work takes about a minute.
const (
	maxHashBytes = 2 << 30
	maxHashWork  = 1 << 30
)

// cost is what one hash takes. A unit of work is about 50 nanoseconds. These are floats because the
// parameters of a stored hash may overflow any product of integers.
type cost struct {
	bytes, work float64
}

func (c cost) check(limits kernel.Limits) error {
	if most := float64(min(cmp.Or(limits.CallBytes, maxHashBytes), maxHashBytes)); c.bytes > most {
		return fault.Limit("this password hash takes %.0f MiB, and the limit is %.0f MiB", math.Ceil(c.bytes/(1<<20)), most/(1<<20))
	}
	if most := float64(min(cmp.Or(limits.CallWork, maxHashWork), maxHashWork)); c.work > most {
		return fault.Limit("this password hash takes %.0f units of work, and the limit is %.0f", c.work, most)
	}
	return nil
}

// queue makes an application's password hashes take turns. Two of the default kind would fill most of
// the memory that its calls have, so without it a few sign-ins at once would fail, and other requests too.
type queue struct {
	processors, memory *semaphore.Weighted
	bytes              int64
}

func queueOf(r *kernel.Resource) *queue {
	return kernel.Shared(r, func() *queue {
		limits := r.Host().Limits
		bytes := cmp.Or(limits.BytesInFlight/2, maxHashBytes)
		processors := int64(cmp.Or(limits.Processors, runtime.GOMAXPROCS(0)))
		return &queue{processors: semaphore.NewWeighted(processors), memory: semaphore.NewWeighted(bytes), bytes: bytes}
	})
}

// pay waits for the call's turn, and runs hash within the budgets. A caller that gives up meanwhile costs nothing.
func pay(ctx context.Context, r *kernel.Resource, price cost, hash func() error) error {
	if err := price.check(r.Host().Limits); err != nil {
		return err
	}
	if err := expr.Spend(ctx, int64(price.work), 0); err != nil {
		return err
	}
	q, bytes := queueOf(r), int64(price.bytes)
	if q.processors.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer q.processors.Release(1)
	share := min(bytes, q.bytes)
	if q.memory.Acquire(ctx, share) != nil {
		return context.Cause(ctx)
	}
	defer q.memory.Release(share)
	if err := r.CallMemory().Reserve(bytes); err != nil {
		return err
	}
	defer func() { _ = r.CallMemory().Reserve(-bytes) }()
	return hash()
}
