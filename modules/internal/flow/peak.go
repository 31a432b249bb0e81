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
