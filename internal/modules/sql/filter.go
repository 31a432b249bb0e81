package sql

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// filter is a `where` or a `having`, or any part of one. It evaluates like a template, except that a
// clause whose `when` is false is evaluated no further.
type filter struct {
	// whole serves a part that is neither a list nor an object, such as an expression.
	whole kernel.Template
	// shape is nil unless the part is a clause. members are its values, or the items of a list.
	shape   *value.Map
	members []filter
	when    kernel.Template
}

func (f *filter) DecodeValue(written any) error {
	*f = newFilter(written)
	return nil
}

func newFilter(written any) filter {
	var f filter
	switch written := written.(type) {
	case []any:
		f.members = make([]filter, len(written))
		for i, item := range written {
			f.members[i] = newFilter(item)
		}
	case *value.Map:
		f.shape, f.when = written, kernel.NewTemplate(written.At("when"))
		for key, member := range written.All() {
			switch key {
			case "and", "or", "not":
				f.members = append(f.members, newFilter(member))
			case "when":
				f.members = append(f.members, filter{})
			default:
				f.members = append(f.members, filter{whole: kernel.NewTemplate(member)})
			}
		}
	default:
		f.whole = kernel.NewTemplate(written)
	}
	return f
}

func (f filter) eval(ctx context.Context, scope *expr.Scope) (any, error) {
	if f.shape == nil && f.members == nil {
		return f.whole.Eval(ctx, scope)
	}
	wanted, err := f.when.Eval(ctx, scope)
	if err != nil || wanted == false {
		return value.MapOf("when", false), err
	}
	members := make([]any, len(f.members))
	for i, member := range f.members {
		if members[i], err = member.eval(ctx, scope); err != nil {
			return nil, err
		}
	}
	if f.shape == nil {
		return members, nil
	}
	return f.shape.Refill(members), nil
}
