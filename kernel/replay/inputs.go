package replay

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Inputs decides a step's inputs, so that a step that was cut off is called with the same ones again.
// Members that hold a secret or a resource are not recorded, and are evaluated anew. The cursor may be nil.
func (c *Cursor) Inputs(ctx context.Context, evaluate func() (*value.Map, error)) (*value.Map, error) {
	if !c.Recorded() {
		return evaluate()
	}
	path := c.pathOf("@inputs")
	entry := c.run.recall(path)
	if entry == nil {
		inputs, err := evaluate()
		if err != nil {
			return nil, err
		}
		public, whole := c.withoutSecrets(inputs)
		fields := value.MapOf("value", public)
		if !whole {
			fields.Set("partial", true)
		}
		return inputs, c.keep(ctx, Entry{Path: path, Kind: kindDecision}, fields)
	}
	fields, err := c.run.decode(ctx, entry.Data)
	if err != nil || !fields.Has("partial") {
		return fields.Map("value"), err
	}
	fresh, err := evaluate()
	return overlay(fresh, fields.Map("value")), err
}

func (c *Cursor) withoutSecrets(fields *value.Map) (public *value.Map, whole bool) {
	public, whole = value.NewMap(fields.Len()), true
	for key, member := range fields.All() {
		switch inner, isMap := member.(*value.Map); {
		case !c.isPublic(key), !isMap && !c.isPublic(member):
			whole = false
		case isMap:
			kept, all := c.withoutSecrets(inner)
			public.Set(key, kept)
			whole = whole && all
		default:
			public.Set(key, member)
		}
	}
	return public, whole
}

func (c *Cursor) isPublic(v any) bool {
	for leaf := range value.Leaves(v) {
		_, isObject := leaf.(value.Object)
		if _, isURL := leaf.(*value.URL); isObject && !isURL {
			return false
		}
	}
	return value.Equal(c.run.options.Secrets.Value(v), v)
}

func overlay(fresh, recorded *value.Map) *value.Map {
	merged := fresh.Clone()
	for key, member := range recorded.All() {
		if inner, isMap := member.(*value.Map); isMap {
			member = overlay(fresh.Map(key), inner)
		}
		merged.Set(key, member)
	}
	return merged
}
