package expr

import (
	"cmp"
	"math"
	"math/bits"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/kernel/value"
)

func collectionFunctions() []overload {
	return []overload{
		{signature: "size(string|bytes|list|map): int", run: size, meters: true},
		{signature: "string|bytes|list|map.size(): int", run: size, meters: true},
		{signature: "merge(map, map): map", run: merge},
		{signature: "compact(list): list", run: pure1(compactList)},
		{signature: "compact(map): map", run: compactMap},
		{signature: "keys(map): list", run: pure1(func(m *value.Map) []any { return value.List(m.Keys()) })},
		{signature: "values(map): list", run: pure1(func(m *value.Map) []any { return value.List(m.Values()) })},
		{signature: "distinct(list): list", run: distinct},
		{signature: "reverse(list): list", run: pure1(reverse)},
		{signature: "flatten(list): list", run: flatten, meters: true},
		{signature: "sort(list): list", run: sortList},
		{signature: "range(int): list<int>", run: count, meters: true},
		{signature: "enumerate(list): list", run: enumerate, meters: true},
		{signature: "slice(string|bytes|list, int, int): dyn", run: slice, meters: true, cuts: true},
		{signature: "bytes.at(int): int", run: byteAt, meters: true},
	}
}

func size(f *frame, args []any) (any, error) {
	switch v := args[0].(type) {
	case string:
		return lengthOf(v), f.scan(len(v))
	case []byte:
		return int64(len(v)), nil
	case []any:
		return int64(len(v)), nil
	}
	entries, err := asMap(args[0])
	return int64(entries.Len()), err
}

// distinct drops repeated scalars. As in Telo, a map is a repeat only of that very map, and lists
// and bytes are all kept.
func distinct(f *frame, args []any) (any, error) {
	list := as[[]any](args[0])
	kept, seen := []any{}, map[any]bool{}
	for _, item := range list {
		if err := f.charge(4 + int64(len(as[string](item))/bytesPerWork)); err != nil {
			return nil, err
		}
		if item == nil || reflect.ValueOf(item).Comparable() {
			if seen[item] {
				continue
			}
			seen[item] = true
		}
		kept = append(kept, item)
	}
	return slices.Clip(kept), nil
}

func reverse(list []any) []any {
	reversed := value.List(list)
	slices.Reverse(reversed)
	return reversed
}

func flatten(f *frame, args []any) (any, error) {
	list, total := as[[]any](args[0]), 0
	for _, item := range list {
		if inner, ok := item.([]any); ok {
			total += len(inner) - 1
		}
		total++
	}
	if err := cmp.Or(f.makeList(total), f.charge(int64(len(list)))); err != nil {
		return nil, err
	}
	flat := make([]any, 0, total)
	for _, item := range list {
		if inner, ok := item.([]any); ok {
			flat = append(flat, inner...)
		} else {
			flat = append(flat, item)
		}
	}
	return flat, nil
}

// sortList orders numbers, timestamps and durations by size, and all else by its text. Maps keep their order, as in Telo.
func sortList(f *frame, args []any) (any, error) {
	list := as[[]any](args[0])
	failure := f.charge(int64(len(list) * bits.Len(uint(len(list)))))
	sorted := value.List(list)
	slices.SortStableFunc(sorted, func(a, b any) (order int) {
		if failure == nil {
			order, failure = f.sortOrder(a, b)
		}
		return order
	})
	return sorted, failure
}

func (f *frame) sortOrder(a, b any) (int, error) {
	if order, ok := compareSizes(a, b); ok || (kindOf(a) == kindMap && kindOf(b) == kindMap) {
		return order, f.charge(1)
	}
	x, err := f.text(a)
	if err != nil {
		return 0, err
	}
	y, err := f.text(b)
	if err != nil {
		return 0, err
	}
	return strings.Compare(x, y), f.charge(1 + int64((len(x)+len(y))/bytesPerWork))
}

// compareSizes orders two numbers, two timestamps or two durations.
func compareSizes(a, b any) (order int, ok bool) {
	switch a := a.(type) {
	case time.Time:
		b, alike := b.(time.Time)
		return a.Compare(b), alike
	case time.Duration:
		b, alike := b.(time.Duration)
		return cmp.Compare(a, b), alike
	}
	return value.CompareNumbers(a, b)
}

func count(f *frame, args []any) (any, error) {
	n := int(min(max(as[int64](args[0]), 0), math.MaxInt32))
	if err := cmp.Or(f.makeList(n), f.charge(int64(n))); err != nil {
		return nil, err
	}
	numbers := make([]any, n)
	for i := range numbers {
		numbers[i] = int64(i)
	}
	return numbers, nil
}

func enumerate(f *frame, args []any) (any, error) {
	const bytesPerPair = 128
	list := as[[]any](args[0])
	if err := f.allocate(int64(len(list)) * bytesPerPair); err != nil {
		return nil, err
	}
	shape, pairs := value.MapOf("index", nil, "value", nil), make([]any, len(list))
	for i, item := range list {
		pairs[i] = shape.Refill([]any{int64(i), item})
	}
	return pairs, nil
}

func slice(f *frame, args []any) (any, error) {
	// A negative index counts from the end, and one out of range is clamped.
	bounds := func(size int64) (start, end int64) {
		clamp := func(i int64) int64 {
			if i < 0 {
				return max(size+i, 0)
			}
			return min(i, size)
		}
		start = clamp(as[int64](args[1]))
		return start, max(start, clamp(as[int64](args[2])))
	}
	switch v := args[0].(type) {
	case string:
		start, end := bounds(lengthOf(v))
		return v[offsetOf(v, start):offsetOf(v, end)], f.scan(len(v))
	case []byte:
		start, end := bounds(int64(len(v)))
		return v[start:end:end], nil
	}
	list := as[[]any](args[0])
	start, end := bounds(int64(len(list)))
	return list[start:end:end], nil
}

func byteAt(_ *frame, args []any) (any, error) {
	data, i := as[[]byte](args[0]), as[int64](args[1])
	if i < 0 || i >= int64(len(data)) {
		return nil, errOutOfRange(int64(len(data)))
	}
	return int64(data[i]), nil
}

func merge(f *frame, args []any) (any, error) {
	base, overrides := as[*value.Map](args[0]), as[*value.Map](args[1])
	if err := f.makeList(2 * (base.Len() + overrides.Len())); err != nil {
		return nil, err
	}
	return base.Merge(overrides), nil
}

func isBlank(v any) bool { return v == nil || v == "" }

func compactList(list []any) []any { return slices.DeleteFunc(slices.Clone(list), isBlank) }

func compactMap(f *frame, args []any) (any, error) {
	entries := as[*value.Map](args[0])
	kept := value.NewMap(entries.Len())
	for key, member := range entries.All() {
		if !isBlank(member) {
			kept.Set(key, member)
		}
	}
	return kept, f.makeList(2 * entries.Len())
}
