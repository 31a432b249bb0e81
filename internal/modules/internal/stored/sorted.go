package stored

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Sorted returns v with the keys of all its maps in order, so that equal values are written alike.
func Sorted(v any) (any, error) {
	if err := value.CheckLimits(v); err != nil {
		return nil, err
	}
	return sorted(v), nil
}

func sorted(v any) any {
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = sorted(item)
		}
		return items
	case *value.Map:
		ordered := value.NewMap(v.Len())
		for _, key := range slices.Sorted(slices.Values(v.Keys())) {
			ordered.Set(key, sorted(v.At(key)))
		}
		return ordered
	}
	return v
}
