package kernel

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// retainedMemory counts the values that outlive the call which made them, such as a configuration or a snapshot,
// against Limits.StoreBytes.
//
// Their true size is not known, but there are two upper bounds. The size of the values is too high when
// they share parts: one large variable would count again in each resource that reads it. The bytes that the
// call allocated are too high because they include garbage. So the smaller of the two is counted.
type retainedMemory struct {
	stored *expr.Memory
	// allocated is the sum of what the calls have allocated. reserved is what counts against the limit now.
	allocated, reserved int64
}

// during runs a call, and then counts what live returns. A nil receiver only runs the call.
func (k *retainedMemory) during(ctx context.Context, call func(context.Context) error, live func() any) error {
	if k == nil {
		return call(ctx)
	}
	ctx, turn := expr.NewTurn(ctx)
	err := call(ctx)
	k.allocated += turn.Allocated()
	if err != nil || k.allocated == 0 {
		return err
	}
	kept := value.Size(live(), k.allocated)
	if err := k.stored.Reserve(kept - k.reserved); err != nil {
		return err
	}
	k.reserved = kept
	return nil
}

func (k *retainedMemory) release() {
	if k != nil {
		_ = k.stored.Reserve(-k.reserved) // Giving back cannot fail.
		k.allocated, k.reserved = 0, 0
	}
}

// countRetained runs a stage of the resource's start, and counts what its configuration and its snapshot hold.
func (r *Resource) countRetained(ctx context.Context, stage func(context.Context) error) error {
	return r.retained.during(ctx,
		func(ctx context.Context) error { return r.guard(ctx, stage) },
		func() any { return []any{r.config, r.snapshot.Load()} })
}
