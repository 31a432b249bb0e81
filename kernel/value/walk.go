package value

import (
	"iter"
	"slices"
)

// Leaves iterates over everything in v that is neither a list nor a map.
func Leaves(v any) iter.Seq[any] {
	return func(yield func(any) bool) { visitLeaves(v, yield) }
}

func visitLeaves(v any, yield func(any) bool) bool {
	var children []any
	switch v := v.(type) {
	case *Map:
		children = v.Values()
	case []any:
		children = v
	default:
		return yield(v)
	}
	for _, child := range children {
		if !visitLeaves(child, yield) {
			return false
		}
	}
	return true
}

// Rewrite returns v with each leaf replaced by what replace gives for it. A replacement must report
// whether it differs, so that the untouched parts of v are shared and not copied.
func Rewrite(v any, replace func(leaf any) (replacement any, changed bool, err error)) (any, error) {
	rewritten, _, err := rewrite(v, replace)
	return rewritten, err
}

func rewrite(v any, replace func(any) (any, bool, error)) (any, bool, error) {
	switch v := v.(type) {
	case *Map:
		values, changed, err := rewriteAll(v.Values(), replace)
		if !changed {
			return v, false, err
		}
		return v.Refill(values), true, nil
	case []any:
		return rewriteAll(v, replace)
	}
	replacement, changed, err := replace(v)
	if !changed {
		return v, false, err
	}
	return replacement, true, err
}

func rewriteAll(values []any, replace func(any) (any, bool, error)) ([]any, bool, error) {
	copied := false
	for i, v := range values {
		replacement, changed, err := rewrite(v, replace)
		if err != nil {
			return nil, false, err
		}
		if changed {
			if !copied {
				values, copied = slices.Clone(values), true
			}
			values[i] = replacement
		}
	}
	return values, copied, nil
}
