package flow

import (
	"context"

	"github.com/telo-operator/telo-operator/internal/modules/internal/memory"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// TooLarge returns the error for something that has to be held in memory, and is past a value's limit.
func TooLarge(what string) error {
	return fault.Limit("%s may take %d MiB", what, value.MaxBytes>>20)
}

// List gathers the items of a stream, up to the limit of one value.
type List struct {
	Items []any
	bytes int64
}

// Add appends an item and charges it to the call.
func (l *List) Add(ctx context.Context, item any) error {
	size, err := memory.Size(item)
	if err != nil {
		return err
	}
	if l.bytes += size; l.bytes > value.MaxBytes {
		return TooLarge("the collected items of a stream")
	}
	l.Items = append(l.Items, item)
	return expr.Spend(ctx, 1, size)
}
