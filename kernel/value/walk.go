package value

import (
	"iter"
	"slices"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// walk bounds a traversal. Values share their parts, so one that is small in memory can be
// exponential as a tree.
type walk struct{ elements int }

func (w *walk) enter(members, depth int) error {
	w.elements += members
	if w.elements > MaxElements {
		return fault.Limit("a value may hold %d elements", MaxElements)
	}
	if depth >= MaxDepth {
		return fault.Limit("a value may nest %d levels deep", MaxDepth)
	}
	return nil
}

// Leaves iterates over everything in v that is neither a list nor a map. It ends at the limits of a value.
func Leaves(v any) iter.Seq[any] {
	return func(yield func(any) bool) { new(walk).leaves(v, 0, yield) }
}

func (w *walk) leaves(v any, depth int, yield func(any) bool) bool {
	var members []any
	switch v := v.(type) {
	case *Map:
		members = v.Values()
	case []any:
		members = v
	default:
		return yield(v)
	}
	if w.enter(len(members), depth) != nil {
		return false
	}
	for _, member := range members {
		if !w.leaves(member, depth+1, yield) {
			return false
		}
	}
	return true
}

// Replacer gives what stands in for a leaf, and whether that differs from it.
type Replacer func(leaf any) (replacement any, changed bool, err error)

// Rewrite returns v with its leaves replaced. The parts of v in which nothing changes are shared.
func Rewrite(v any, replace Replacer) (any, error) {
	rewritten, _, err := new(walk).rewrite(v, 0, replace)
	if err != nil {
		return nil, err
	}
	return rewritten, nil
}

func (w *walk) rewrite(v any, depth int, replace Replacer) (any, bool, error) {
	switch v := v.(type) {
	case *Map:
		values, changed, err := w.rewriteAll(v.Values(), depth, replace)
		if !changed {
			return v, false, err
		}
		return v.Refill(values), true, nil
	case []any:
		return w.rewriteAll(v, depth, replace)
	}
	replacement, changed, err := replace(v)
	if !changed {
		return v, false, err
	}
	return replacement, true, err
}

func (w *walk) rewriteAll(members []any, depth int, replace Replacer) ([]any, bool, error) {
	if err := w.enter(len(members), depth); err != nil {
		return nil, false, err
	}
	copied := false
	for i, member := range members {
		replacement, changed, err := w.rewrite(member, depth+1, replace)
		if err != nil {
			return nil, false, err
		}
		if changed {
			if !copied {
				members, copied = slices.Clone(members), true
			}
			members[i] = replacement
		}
	}
	return members, copied, nil
}

// CheckLimits returns an error if v holds too many elements or nests too deep.
func CheckLimits(v any) error {
	_, err := Rewrite(v, func(any) (any, bool, error) { return nil, false, nil })
	return err
}

// ReplaceAt returns v with another value at a path that it has. The rest is shared.
func ReplaceAt(v any, path []string, replacement any) any {
	if len(path) == 0 {
		return replacement
	}
	if object, isObject := v.(*Map); isObject && object.Has(path[0]) {
		return object.With(path[0], ReplaceAt(object.At(path[0]), path[1:], replacement))
	}
	list, _ := v.([]any)
	if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(list) {
		list = slices.Clone(list)
		list[i] = ReplaceAt(list[i], path[1:], replacement)
		return list
	}
	return v
}
