package forecast

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// labelings has the labels of an object before and after it is written. It is nil if they are not known.
type labelings []labels.Set

// labelingsOf takes a nil before for an object that is new, and a nil after for one that is not known.
func labelingsOf(before, after *unstructured.Unstructured) labelings {
	switch {
	case after == nil:
		return nil
	case before == nil:
		return labelings{after.GetLabels()}
	}
	return labelings{before.GetLabels(), after.GetLabels()}
}

// mayMatch reports whether the write may change what a selector finds. A nil selector finds any object.
func (l labelings) mayMatch(selector labels.Selector) bool {
	return l == nil || selector == nil || slices.ContainsFunc(l, func(set labels.Set) bool { return selector.Matches(set) })
}

func (l labelings) equal(other labelings) bool {
	return slices.EqualFunc(l, other, func(a, b labels.Set) bool { return maps.Equal(a, b) })
}
