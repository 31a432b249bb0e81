package forecast

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// lookups is the kernel.Lookups of a rehearsal.
type lookups func(context.Context, effects.Query) (kernel.Found, error)

func (l lookups) Find(ctx context.Context, query effects.Query) (kernel.Found, error) {
	if kernel.IsUnknown(fmt.Sprint(query, query.Selector)) {
		return kernel.Found{}, errUnknown("what it looks up depends on a value that is not known yet")
	}
	return l(ctx, query)
}

func (lookups) Follow(ctx context.Context, _ effects.Query, _ func(kernel.Found, error)) {
	<-ctx.Done()
}

// lookUp reads what matches now.
func lookUp(ctx context.Context, client *objects.Client, query effects.Query) (place objects.Place, found kernel.Found, err error) {
	lookup := client.Lookup(query)
	if place, err = lookup.Place(); err != nil {
		return place, found, err
	}
	var answer runner.Found
	if err := lookup.Read(ctx, func(read runner.Found) { answer = read }); err != nil {
		return place, found, err
	}
	found.Description = answer.Description
	for _, data := range answer.Objects {
		object := &value.Map{}
		if err := object.UnmarshalJSON(data); err != nil {
			return place, found, err
		}
		found.Objects = append(found.Objects, object)
	}
	return place, found, nil
}

// foundUnknown is an object of which nothing is known, not even that it exists.
func foundUnknown(place objects.Place, unknown string) kernel.Found {
	return kernel.Found{Description: describePlace(place), Objects: []*value.Map{value.MapOf(kernel.UnknownFields, unknown)}}
}

// covers reports whether a lookup may find an object.
func covers(lookup, object objects.Place) bool {
	return lookup.Kind == object.Kind && lookup.Namespace == object.Namespace && (lookup.Name == "" || lookup.Name == object.Name)
}

// find answers a lookup as it would be answered once all is applied.
func (r *rehearsal) find(ctx context.Context, query effects.Query) (kernel.Found, error) {
	place, found, err := lookUp(ctx, r.objects, query)
	if objects.IsUnknownKind(err) && r.expect(isDefinition) {
		return found, errUnknown("%v, and a CRD that would be applied may bring it", err)
	} else if place.Resource.Empty() {
		return found, errLookup(err)
	}
	verb, selector := "get", labels.Selector(nil)
	if query.Selector != nil {
		var invalid error
		if selector, invalid = objects.ParseSelector(query.Selector); invalid != nil {
			return found, errLookup(invalid)
		}
		verb = "list"
	}
	if err := r.permit(ctx, place, verb); err != nil {
		return found, errLookup(err)
	}
	r.noteLookup(place, found, err == nil)
	isTouched := r.expectLabelled(func(other objects.Place) bool { return covers(place, other) }, selector)
	given := r.given.at(place)
	switch {
	case isTouched && query.Selector != nil:
		return found, errUnknown("its selector may match an object that the same apply writes")
	case isTouched && given != nil && given.after != nil:
		return foundAs(given, query), nil
	case isTouched:
		return foundUnknown(place, kernel.NewUnknown()), nil
	case lacksRight(err) && query.Selector == nil && slices.Contains(r.baseline.lookups, place):
		return foundUnknown(place, unseen(describePlace(place))), nil
	case lacksRight(err):
		return found, errUnknown("%s", reasonOf(err))
	}
	return found, err
}

// errLookup has the code that the real boot would show.
func errLookup(cause error) error {
	return fault.New(objects.LookupFailed, "%w", cause)
}

// noteLookup records the objects that a lookup has found, or else all that it may find.
func (r *rehearsal) noteLookup(place objects.Place, found kernel.Found, isAnswered bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queries = append(r.queries, place)
	if !isAnswered {
		r.lookups = append(r.lookups, place)
	}
	for _, object := range found.Objects {
		place.Name = object.Map("metadata").Text("name")
		r.lookups = append(r.lookups, place)
	}
}

// foundAs is an object that the user would apply, with its fields but without what the API server would add.
func foundAs(given *givenObject, query effects.Query) kernel.Found {
	written := given.written.DeepCopy()
	if written.GetAPIVersion() != query.APIVersion {
		return foundUnknown(given.place, kernel.NewUnknown())
	}
	c := completion{known: folded(written.Object, encoded)}
	fields := c.foreseen(given.after, given.before)
	return kernel.Found{Description: describePlace(given.place), Objects: []*value.Map{asReady(fields).Object}}
}
