package value

import (
	"maps"
	"slices"
)

// ToNative converts v for libraries that expect map[string]any. The order of keys is lost. Call
// CheckLimits first on a value that an expression made.
func ToNative(v any) any {
	switch v := v.(type) {
	case *Map:
		native := make(map[string]any, v.Len())
		for key, member := range v.All() {
			native[key] = ToNative(member)
		}
		return native
	case []any:
		return convertEach(v, ToNative)
	}
	return v
}

// FromNative converts data that a library has decoded into a value. Maps get their keys sorted, and an int
// or an int64 becomes what [Whole] returns.
func FromNative(v any) any {
	switch v := v.(type) {
	case map[string]any:
		converted := NewMap(len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			converted.Set(key, FromNative(v[key]))
		}
		return converted
	case []any:
		return convertEach(v, FromNative)
	case int:
		return Whole(int64(v))
	case int64:
		return Whole(v)
	}
	return v
}

// List returns the items of a typed slice as a list.
func List[T any](items []T) []any {
	return convertEach(items, func(item T) any { return item })
}

func convertEach[T any](items []T, convert func(T) any) []any {
	converted := make([]any, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
