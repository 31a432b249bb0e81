package forecast

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/kernel"
)

// write is an object that would be created, changed or deleted.
type write struct {
	place  objects.Place
	labels labelings
}

// writeSet has objects that would be written. Its places have no resource, and no name where that is drawn.
type writeSet map[objects.Place]labelings

// add reports whether the set has grown. Labels only ever become unknown, so it cannot grow for ever.
func (s writeSet) add(w write) bool {
	place := w.place
	// A name that is drawn would be another each time, and nobody else can know it.
	if kernel.IsUnknown(place.Name) {
		place.Name = ""
	}
	place.Resource = schema.GroupResource{}
	switch earlier, isKnown := s[place]; {
	case !isKnown:
		s[place] = w.labels
	case earlier != nil && !earlier.equal(w.labels):
		s[place] = nil
	default:
		return false
	}
	return true
}

// has reports whether an object matches, and may be found by a selector, which may be nil.
func (s writeSet) has(matches func(objects.Place) bool, selector labels.Selector) bool {
	for place, written := range s {
		if matches(place) && written.mayMatch(selector) {
			return true
		}
	}
	return false
}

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
	return slices.EqualFunc(l, other, maps.Equal)
}
