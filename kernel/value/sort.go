package value

import "slices"

// SortKeys returns a copy of v in which the keys of every map are sorted, so that equal values have the
// same JSON. It fails for a value that CheckLimits refuses.
func SortKeys(v any) (any, error) {
	if err := CheckLimits(v); err != nil {
		return nil, err
	}
	return sortKeys(v), nil
}

func sortKeys(v any) any {
	switch v := v.(type) {
	case []any:
		return convertEach(v, sortKeys)
	case *Map:
		sorted := NewMap(v.Len())
		for _, key := range slices.Sorted(slices.Values(v.Keys())) {
			sorted.Set(key, sortKeys(v.At(key)))
		}
		return sorted
	}
	return v
}
