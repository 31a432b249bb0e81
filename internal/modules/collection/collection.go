// Package collection reshapes lists with expressions.
package collection

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "collection".
var Module = kernel.Module{
	Name:     "collection",
	Versions: "<0.10.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"GroupBy":   kernel.Configured(newOperation[groupBy]),
		"Summarize": kernel.Configured(newOperation[summarize]),
		"Fold":      kernel.Configured(newFold),
		"Sort":      kernel.Configured(newOperation[sorting]),
		"Distinct":  kernel.Configured(newOperation[distinct]),
		"Chunk":     kernel.Configured(newOperation[chunk]),
		"Join":      kernel.Configured(newOperation[join]),
	},
}

// operation is the configuration of a kind. Its scope has `inputs`.
type operation interface {
	apply(ctx context.Context, scope *expr.Scope) (any, error)
}

func newOperation[O operation](_ context.Context, r *kernel.Resource, config O) (kernel.Instance, error) {
	return kernel.Func[*value.Map](func(ctx context.Context, inputs *value.Map) (any, error) {
		return config.apply(ctx, r.Scope().With("inputs", inputs))
	}), nil
}

func evalList(ctx context.Context, field string, t kernel.Template, scope *expr.Scope) ([]any, error) {
	evaluated, err := t.Eval(ctx, scope)
	if err != nil {
		return nil, err
	}
	list, isList := evaluated.([]any)
	if !isList {
		return nil, fault.Throw("INVALID_COLLECTION", "%s did not resolve to an array, but to %s", field, value.TypeName(evaluated)).
			WithData(value.MapOf("value", evaluated))
	}
	return list, nil
}

func evalFields(ctx context.Context, field string, t kernel.Template, scope *expr.Scope) (*value.Map, error) {
	evaluated, err := t.Eval(ctx, scope)
	fields, isMap := evaluated.(*value.Map)
	if err == nil && !isMap && t.IsSet() {
		err = fmt.Errorf("%s must be an object, not %s", field, value.TypeName(evaluated))
	}
	return fields, err
}

// What a call is charged for each item that it visits or row that it makes, beside their expressions.
const itemWork, itemBytes = 4, 32

func spend(ctx context.Context, work, bytes int) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return expr.Spend(ctx, int64(work), int64(bytes))
}

// each visits the items with a scope that has the item under name, and `index` and `items`.
// As in Telo, the index is a double.
func each(ctx context.Context, scope *expr.Scope, name string, items []any, visit func(*expr.Scope, any) error) error {
	scope = scope.With("items", items)
	for index, item := range items {
		if err := spend(ctx, itemWork, itemBytes); err != nil {
			return err
		}
		if err := visit(scope.With(name, item).With("index", float64(index)), item); err != nil {
			return err
		}
	}
	return nil
}

// identity is the same for keys that have the same JSON, such as the integer 1 and the double 1.
func identity(ctx context.Context, key any) (string, error) {
	encoded, err := value.AppendJSON(nil, key)
	if err != nil {
		return "", err
	}
	return string(encoded), spend(ctx, 0, len(encoded))
}
