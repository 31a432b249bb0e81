package collection

import (
	"context"
	"slices"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// keyed is a list with the key that tells its items apart.
type keyed struct{ Collection, Key kernel.Template }

type group struct {
	key   *value.Map
	items []any
}

// groups returns the groups in the order of their first items.
func (k keyed) groups(ctx context.Context, scope *expr.Scope) ([]*group, error) {
	items, err := evalList(ctx, "collection", k.Collection, scope)
	if err != nil {
		return nil, err
	}
	var groups []*group
	known := map[string]*group{}
	err = each(ctx, scope, "item", items, func(scope *expr.Scope, item any) error {
		key, err := evalFields(ctx, "key", k.Key, scope)
		if err != nil {
			return err
		}
		id, err := identity(ctx, key.Values())
		if known[id] == nil {
			known[id] = &group{key: key}
			groups = append(groups, known[id])
		}
		known[id].items = append(known[id].items, item)
		return err
	})
	return groups, err
}

type groupBy struct {
	keyed
	Aggregate kernel.Template
	OrderBy   order
}

func (g groupBy) apply(ctx context.Context, scope *expr.Scope) (any, error) {
	groups, err := g.groups(ctx, scope)
	if err != nil {
		return nil, err
	}
	rows := make([]any, len(groups))
	for i, group := range groups {
		aggregates, err := evalFields(ctx, "aggregate", g.Aggregate, scope.With("key", group.key).With("group", group.items))
		if err != nil {
			return nil, err
		}
		rows[i] = group.key.Merge(aggregates)
	}
	rows, err = g.OrderBy.sort(ctx, scope, "row", rows)
	return value.MapOf("rows", rows), err
}

type distinct struct{ keyed }

func (d distinct) apply(ctx context.Context, scope *expr.Scope) (any, error) {
	groups, err := d.groups(ctx, scope)
	firsts := make([]any, len(groups))
	for i, group := range groups {
		firsts[i] = group.items[0]
	}
	return value.MapOf("items", firsts), err
}

type summarize struct{ Collection, Aggregate kernel.Template }

func (s summarize) apply(ctx context.Context, scope *expr.Scope) (any, error) {
	items, err := evalList(ctx, "collection", s.Collection, scope)
	if err != nil {
		return nil, err
	}
	summary, err := s.Aggregate.Eval(ctx, scope.With("group", items))
	return value.MapOf("summary", summary), err
}

type chunk struct{ Collection, Size kernel.Template }

func (c chunk) apply(ctx context.Context, scope *expr.Scope) (any, error) {
	items, err := evalList(ctx, "collection", c.Collection, scope)
	if err != nil {
		return nil, err
	}
	written, err := c.Size.Eval(ctx, scope)
	if err != nil {
		return nil, err
	}
	if text, isText := written.(string); isText {
		// A size often comes from a query string.
		if number, err := value.ParseNumber(text); err == nil {
			written = number
		}
	}
	size, isWhole := value.AsInt(written)
	if !isWhole || size < 1 {
		return nil, fault.Throw("INVALID_CHUNK_SIZE", "size must be a positive integer").WithData(value.MapOf("size", written))
	}
	chunks := value.List(slices.Collect(slices.Chunk(items, int(size))))
	return value.MapOf("chunks", chunks), spend(ctx, len(chunks)*itemWork, len(chunks)*itemBytes)
}
