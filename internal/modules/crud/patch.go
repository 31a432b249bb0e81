package crud

import (
	"context"
	"errors"

	"github.com/telo-operator/telo-operator/internal/modules/datamodel"
	"github.com/telo-operator/telo-operator/internal/modules/httpserver"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// patcher holds what a patch leaves of a record to the shape of an update.
type patcher struct {
	shape     datamodel.Shape
	schema    *schema.Schema
	validator *schema.Validator
}

func newPatcher(r *kernel.Resource, shape datamodel.Shape) (patcher, error) {
	prepared, validator, err := r.Schema(shape.Document)
	return patcher{shape, prepared, validator}, err
}

// changes returns the new value of each property that a patch names, or else why the patch is refused.
func (p patcher) changes(ctx context.Context, record, patch *value.Map) (*value.Map, issues, error) {
	var refused issues
	for name := range patch.All() {
		if _, known := p.shape.Property(name); !known {
			refused.addUnknown(name)
		}
	}
	if refused != nil {
		return nil, refused, nil
	}
	current := value.NewMap(len(p.shape.Properties))
	for _, property := range p.shape.Properties {
		if v, present := record.Get(property.Name); v != nil || (present && property.Nullable) {
			current.Set(property.Name, v)
		}
	}
	typed, err := p.schema.DecodeText(mergePatch(current, patch), expr.Charge(ctx))
	if err != nil {
		return nil, nil, err
	}
	err = p.validator.Check(typed)
	if violations, explained := errors.AsType[schema.Violations](err); explained {
		for _, violation := range violations {
			refused = append(refused, httpserver.Issue("", violation))
		}
		return nil, refused, nil
	}
	merged, _ := typed.(*value.Map)
	changes := value.NewMap(patch.Len())
	for name := range patch.All() {
		changes.Set(name, merged.At(name))
	}
	return changes, nil, err
}
