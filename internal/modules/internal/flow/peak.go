package flow

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// peak charges for the items of a stream that are built one at a time, and are garbage once they have
// been read: the call pays for the largest.
type peak struct{ paid int64 }

// next returns the charge for another item.
func (p *peak) next(ctx context.Context) value.Charge {
	var size int64
	return func(bytes int64) error {
		size += bytes
		growth := size - p.paid
		if growth <= 0 {
			return nil
		}
		p.paid = size
		return expr.Spend(ctx, 0, growth)
	}
}

// Held charges for the one value that a stage keeps from item to item: the call pays for the largest.
type Held struct{ peak }

// Replace charges for the value that is kept from now on, and for the work of measuring it.
func (h *Held) Replace(ctx context.Context, kept any) error {
	if expr.BudgetOf(ctx) == nil {
		return nil
	}
	size := value.Size(kept, value.MaxBytes)
	if _, isText := kept.(string); !isText {
		if err := expr.Spend(ctx, size/bytesPerWork, 0); err != nil {
			return err
		}
	}
	return h.next(ctx)(size)
}
