package forecast

import (
	"maps"
	"slices"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// These functions take JSON as Kubernetes decodes it, and change none of their arguments.

// holds reports whether a tree has a leaf that matches.
func holds(tree any, matches func(leaf any) bool) (found bool) {
	rebuild(tree, nil, func(leaf, _ any) any {
		found = found || matches(leaf)
		return leaf
	})
	return found
}

// isUndecided tells an unknown from a value that is only drawn anew, and so is certain to be another.
func isUndecided(leaf any) bool { return kernel.IsUnknown(leaf) && !kernel.IsDrawn(leaf) }

// rebuild returns a tree with each leaf replaced, given what another tree has in its place. A leaf that
// is replaced with nil is left out.
func rebuild(tree, other any, replace func(leaf, counterpart any) any) any {
	switch tree := tree.(type) {
	case nil:
		return nil
	case map[string]any:
		others, _ := other.(map[string]any)
		rebuilt := make(map[string]any, len(tree))
		for key, field := range tree {
			if replacement := rebuild(field, others[key], replace); replacement != nil || field == nil {
				rebuilt[key] = replacement
			}
		}
		return rebuilt
	case []any:
		rebuilt := make([]any, 0, len(tree))
		for i, item := range tree {
			if replacement := rebuild(item, counterpartOf(tree, i, other), replace); replacement != nil || item == nil {
				rebuilt = append(rebuilt, replacement)
			}
		}
		return rebuilt
	}
	return replace(tree, other)
}

// counterpartOf finds an item in another list by its name, if it has one of its own, and otherwise by its place.
func counterpartOf(items []any, index int, other any) any {
	others, _ := other.([]any)
	name := nameOf(items[index])
	isNamesake := func(item any) bool { return nameOf(item) == name }
	if name != "" && !kernel.IsUnknown(name) && !slices.ContainsFunc(items[:index], isNamesake) && !slices.ContainsFunc(items[index+1:], isNamesake) {
		index = slices.IndexFunc(others, isNamesake)
	}
	if index < 0 || index >= len(others) {
		return nil
	}
	return others[index]
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}

// overlay returns a tree with the unknowns of another in their places.
func overlay(tree, unknowns any) any {
	if !holds(unknowns, kernel.IsUnknown) {
		return tree
	}
	switch unknowns := unknowns.(type) {
	case map[string]any:
		fields, _ := tree.(map[string]any)
		result := map[string]any{}
		maps.Copy(result, fields)
		for key, field := range unknowns {
			if holds(field, kernel.IsUnknown) {
				result[key] = overlay(fields[key], field)
			}
		}
		return result
	case []any:
		items, _ := tree.([]any)
		if len(items) < len(unknowns) {
			return unknowns
		}
		result := make([]any, len(items))
		for i, item := range items {
			result[i] = overlay(item, counterpartOf(items, i, unknowns))
		}
		return result
	}
	return unknowns
}

// compare tells whether two values with unknowns in them are the same, if that can be told.
func compare(a, b any) (same, canTell bool) {
	if value.Equal(value.FromNative(a), value.FromNative(b)) {
		return true, true
	}
	return false, !mayBeEqual(a, b)
}

func mayBeEqual(a, b any) bool {
	if kernel.IsUnknown(a) || kernel.IsUnknown(b) {
		return true
	}
	switch a := a.(type) {
	case map[string]any:
		fields, isMap := b.(map[string]any)
		return isMap && maps.EqualFunc(a, fields, mayBeEqual)
	case []any:
		items, isList := b.([]any)
		return isList && slices.EqualFunc(a, items, mayBeEqual)
	}
	return value.Equal(value.FromNative(a), value.FromNative(b))
}
