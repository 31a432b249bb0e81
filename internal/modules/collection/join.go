package collection

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type join struct {
	Left, Right, Select kernel.Template
	Type                string
	On                  struct{ Left, Right kernel.Template }
}

// pairBytes is a row of two fields, with its place in the result.
const pairBytes = value.MapBytes + 3*value.MemberBytes

// match is an item of the left list with its partners.
type match struct {
	left   any
	rights []any
}

func (j join) apply(ctx context.Context, scope *expr.Scope) (any, error) {
	matches, err := j.match(ctx, scope)
	if err != nil {
		return nil, err
	}
	// Two short lists can make a huge result, so it is counted before it is made.
	count := 0
	for _, m := range matches {
		count += len(m.rights)
	}
	if count > value.MaxElements {
		return nil, fault.Limit("a value may have %d elements, and this join has %d rows", value.MaxElements, count)
	}
	if err := spend(ctx, count*itemWork, count*pairBytes); err != nil {
		return nil, err
	}
	rows := make([]any, 0, count)
	pair := value.MapOf("left", nil, "right", nil)
	for _, m := range matches {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		for _, right := range m.rights {
			var row any
			if !j.Select.IsSet() {
				row = pair.Refill([]any{m.left, right})
			} else if row, err = j.selected(ctx, scope.With("left", m.left).With("right", right)); err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
	}
	return value.MapOf("rows", rows), nil
}

func (j join) selected(ctx context.Context, scope *expr.Scope) (any, error) {
	row, err := j.Select.Eval(ctx, scope)
	if err != nil {
		return nil, err
	}
	return row, expr.Collect(ctx, row)
}

func (j join) match(ctx context.Context, scope *expr.Scope) ([]match, error) {
	left, err := evalList(ctx, "left", j.Left, scope)
	if err != nil {
		return nil, err
	}
	right, err := evalList(ctx, "right", j.Right, scope)
	if err != nil {
		return nil, err
	}
	partners := map[string][]any{}
	err = each(ctx, scope, "right", right, func(scope *expr.Scope, item any) error {
		id, err := evalIdentity(ctx, j.On.Right, scope)
		partners[id] = append(partners[id], item)
		return err
	})
	if err != nil {
		return nil, err
	}
	matches := make([]match, 0, len(left))
	err = each(ctx, scope, "left", left, func(scope *expr.Scope, item any) error {
		id, err := evalIdentity(ctx, j.On.Left, scope)
		found := match{item, partners[id]}
		if found.rights == nil && j.Type == "left" {
			found.rights = []any{nil}
		}
		matches = append(matches, found)
		return err
	})
	return matches, err
}

func evalIdentity(ctx context.Context, t kernel.Template, scope *expr.Scope) (string, error) {
	key, err := t.Eval(ctx, scope)
	if err != nil {
		return "", err
	}
	return identity(ctx, key)
}
