package collection

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type sorting struct {
	Collection kernel.Template
	Order      order
}

func (s sorting) apply(ctx context.Context, scope *expr.Scope) (any, error) {
	items, err := evalList(ctx, "collection", s.Collection, scope)
	if err != nil {
		return nil, err
	}
	items, err = s.Order.sort(ctx, scope, "item", items)
	return value.MapOf("items", items), err
}

// order is what to sort by, the most significant first.
type order []struct {
	By         kernel.Template
	Descending kernel.Template
}

type sortable struct {
	item any
	keys []sortKey
}

// sortKey is a computed value with its text, by which it compares to a value of another type.
type sortKey struct {
	value any
	text  string
}

// sort returns a sorted copy. Expressions see each item under name.
func (o order) sort(ctx context.Context, scope *expr.Scope, name string, items []any) ([]any, error) {
	if len(o) == 0 || len(items) == 0 {
		return items, nil
	}
	descending := make([]bool, len(o))
	for i, criterion := range o {
		var err error
		if descending[i], err = kernel.Eval[bool](ctx, criterion.Descending, scope); err != nil {
			return nil, err
		}
	}
	entries := make([]sortable, 0, len(items))
	err := each(ctx, scope, name, items, func(scope *expr.Scope, item any) error {
		keys, err := o.keys(ctx, scope)
		entries = append(entries, sortable{item, keys})
		return err
	})
	if err := cmp.Or(err, spend(ctx, len(items)*bits.Len(uint(len(items))), 0)); err != nil {
		return nil, err
	}
	slices.SortStableFunc(entries, func(a, b sortable) int {
		for i := range o {
			if sign := a.keys[i].compare(b.keys[i]); sign != 0 && descending[i] {
				return -sign
			} else if sign != 0 {
				return sign
			}
		}
		return 0
	})
	sorted := make([]any, len(entries))
	for i, entry := range entries {
		sorted[i] = entry.item
	}
	return sorted, nil
}

func (o order) keys(ctx context.Context, scope *expr.Scope) (_ []sortKey, err error) {
	keys := make([]sortKey, len(o))
	for i, criterion := range o {
		key := &keys[i]
		if key.value, err = criterion.By.Eval(ctx, scope); err != nil {
			return nil, err
		}
		if key.value == nil {
			key.text = "null"
		} else if key.text, err = value.Text(key.value); err != nil {
			return nil, err
		}
		if err = spend(ctx, len(key.text)/itemBytes, len(key.text)); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

func (k sortKey) compare(other sortKey) int {
	if sign, areNumbers := value.CompareNumbers(k.value, other.value); areNumbers {
		return sign
	}
	switch a := k.value.(type) {
	case time.Time:
		if b, alike := other.value.(time.Time); alike {
			return a.Compare(b)
		}
	case time.Duration:
		if b, alike := other.value.(time.Duration); alike {
			return cmp.Compare(a, b)
		}
	}
	return cmp.Compare(k.text, other.text)
}
